export { batchWorkflow } from './batch.ts';
export { followUpWorkflow } from './follow-up.ts';
export { hostWorkflow } from './host.ts';
export { pipelineWorkflow } from './pipeline.ts';
export { reconstructWorkflow } from './reconstruct.ts';
export { reviewWorkflow } from './review.ts';
export { deskWorkflow, tickWorkflow } from './session-ticks.ts';
export { sessionWorkflow } from './session.ts';
export { watchWorkflow } from './watch.ts';
