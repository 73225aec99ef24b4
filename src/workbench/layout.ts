/** What a session's sandbox has beyond those of runs. */
export const SESSION_FILES = '/daedalus/open';
export const HELPER = `${SESSION_FILES}/workbench.cjs`;
/** In the project's folder. */
export const ACTIVITY_FILE = '.daedalus/activity.json';
