export {
  abandonAll,
  abandonBatch,
  type Abandoned,
  type BatchSummary,
  findBatch,
  getBatch,
  listBatches,
  startBatch,
  type StartedBatch,
} from './client/batch.ts';
export {
  type AriadneStatus,
  type EdictState,
  getAriadneStatus,
  processEdicts,
  type ProcessRequest,
} from './client/ariadne-edicts.ts';
export { decideWaiting, listWaiting, showWaiting, type WaitingItem } from './client/ariadne.ts';
export {
  type AgentSummary,
  createAgent,
  getAgent,
  listAgents,
  type NewAgent,
  type Persona,
  removeAgent,
} from './client/agents.ts';
export {
  checkBoardDrafts,
  draftBoardPost,
  followBoardThread,
  listBoardThreads,
  postBoardDraft,
  readBoardThread,
} from './client/board.ts';
export { type Change, type Topic, type Views, watchChanges } from './client/changes.ts';
export { type CheckResult, checkSetup } from './client/check.ts';
export { abandon, answer, moveElsewhere, steer } from './client/control.ts';
export { type CostReport, getCost } from './client/cost.ts';
export { ensureSubfolder, listFolders } from './client/folders.ts';
export { fileDissent, getEdict, listDissents, listEdicts, resolveDissent } from './client/edicts.ts';
export { Follower, listRunFiles, readRunFile, type Watcher } from './client/follow.ts';
export { type ImportReport, importRepos } from './client/repos-import.ts';
export {
  addRepo,
  changeRepo,
  findMissingRepos,
  getRepo,
  removeRepos,
  renameRepo,
  type RepoReport,
} from './client/repos.ts';
export { getPalaceStatus, initPalace, type PalaceStatus } from './client/palace.ts';
export { getSetting, listSettings, type SettingReport, setSetting } from './client/memory-config.ts';
export { type Brief, getBrief, runDoctor } from './client/memory-health.ts';
export { addRoadmapItem, listRoadmap, Planbook, setRoadmapStatus } from './client/memory-plan.ts';
export { hydrateProject, initProject, type SetUpReport } from './client/memory-setup.ts';
export { claimPaths, createWorkstream, listWorkstreams, useWorkstream } from './client/memory-workstreams.ts';
export {
  getReconstruction,
  type ReconstructionResult,
  type ReconstructRequest,
  startReconstruction,
} from './client/reconstruct-run.ts';
export {
  checkReconstruction,
  gatherReconstruction,
  type GatherRequest,
  importReconstruction,
} from './client/reconstruct.ts';
export { type BuildRequest, buildImages, type BuiltImage } from './client/build-images.ts';
export { type Opened, openProject, type OpenRequest } from './client/open.ts';
export { ensureProject, type ProjectRequest } from './client/open-project.ts';
export {
  attachCommand,
  attachProject,
  type OpenOptions,
  type OpenSession,
  runProject,
  type SessionOutcome,
  startProject,
  stopProject,
} from './client/open-session.ts';
export { listProjects, listProjectSessions, type ProjectSummary } from './client/projects.ts';
export { getProject, getProjectMemory, type ProjectMemory } from './client/project-details.ts';
export { type JoinedTerminal, joinTerminal, type TerminalViewer } from './client/project-terminal.ts';
export {
  getRunDiff,
  getRunResults,
  getTimeline,
  listRunEvents,
  pageRuns,
  readTranscript,
} from './client/run-details.ts';
export {
  addDependency,
  addProjects,
  createProgramme,
  getProgramme,
  listProgrammes,
  removeDependency,
  removeProgramme,
  removeProjects,
  replaceProgramme,
} from './client/programmes.ts';
export {
  abandonProgrammeRun,
  getProgrammeRun,
  listProgrammeRuns,
  type ProgrammeRunRequest,
  setProgrammeBudget,
  startProgrammeRun,
} from './client/programme-runs.ts';
export {
  cascadeNow,
  type CascadeStep,
  type ForemanRequest,
  previewCascade,
  startForeman,
  stopForeman,
} from './client/foreman.ts';
export {
  type ForemanReport,
  getForemanStatus,
  type ProgrammeReport,
  showProgramme,
} from './client/foreman-status.ts';
export type { Dependency, Programme } from './domain/programme.ts';
export type { ProgrammeRunStatus } from './domain/programme-run.ts';
export { findForeman, listProgrammeReports } from './client/foremen.ts';
export { collectGarbage } from './client/maintenance.ts';
export { getReview, type ReviewRequest, startReview } from './client/review.ts';
export { type BatchPlan, type BatchRequest, planBatch } from './client/plan-batch.ts';
export { getRunner, listRunners, type RunnerSummary } from './client/runners.ts';
export { startSession, type TickOutcome } from './client/schedules-desk.ts';
export type { SessionRequest } from './client/schedules-plan.ts';
export { finishStateSetup, startStateSetup } from './client/schedules-setup.ts';
export {
  addSchedule,
  listSchedules,
  removeSchedules,
  type ScheduleQuery,
  type ScheduleReport,
  type ScheduleRequest,
  setSchedulesPaused,
  triggerSchedule,
} from './client/schedules.ts';
export { installService, uninstallService } from './client/service-install.ts';
export { down, type ServiceInfo, up } from './client/service.ts';
export { Session, type SessionOptions } from './client/session.ts';
export { type Answered, answerItem, type InboxQuery, listInbox } from './client/inbox.ts';
export { type ProjectOverview, readProjectOverview } from './client/project-overview.ts';
export { addSkill, getSkill, listSkills, type NewSkill, removeSkill, type Skill } from './client/skills.ts';
export type { Decision, InboxEntry, InboxKind } from './domain/inbox.ts';
export { type StartedRun, type StartRequest, startRun } from './client/start-run.ts';
export { getStatus, listRuns, listWorkers, locate, type RunReport } from './client/status.ts';
export { listWatches, type StartedWatch, startWatch, stopWatch, type WatchRequest } from './client/watch.ts';
export type { BatchStatus } from './domain/batch.ts';
export { FinalError, InputError } from './domain/errors.ts';
export type { RunEvent } from './domain/events.ts';
export type { ReviewReport } from './domain/review-report.ts';
export type { RunStatus } from './domain/status.ts';
export type { WatchStatus } from './domain/watch.ts';
export { findProject, type Project } from './memory/project.ts';
