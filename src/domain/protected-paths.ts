import picomatch from 'picomatch';

/** A push runs the repo's CI with its secrets. These say what runs, who must approve, and what agents are told. */
const ALWAYS = [
  '.github/{workflows,actions}',
  '.{gitea,forgejo}/{workflows,actions}',
  'action.y{a,}ml',
  '.gitlab{,-ci}',
  '*.gitlab-ci.y{a,}ml',
  '*azure-pipelines*.y{a,}ml',
  '.{azure-pipelines,azuredevops,pipelines,circleci,buildkite,tekton,teamcity,woodpecker,semaphore}',
  '.{travis,drone,woodpecker,cirrus}.y{a,}ml',
  '{bitbucket-pipelines,appveyor,.appveyor,cloudbuild,buildspec}.y{a,}ml',
  'Jenkinsfile*',
  'CODEOWNERS',
  '.daedalus/agents',
  'docs/edicts',
];

/** Patterns read as in `.gitignore`: one without a slash matches at any depth, and a folder covers what is in it. */
export function protectedAmong(paths: string[], patterns: string[]): string[] {
  const globs = [...ALWAYS, ...patterns].flatMap((pattern) => {
    const bare = pattern.replace(/\/+$/, '').replace(/[()]/g, '\\$&');
    const glob = bare.includes('/') ? bare.replace(/^\.?\//, '') : `**/${bare}`;
    return [glob, `${glob}/**`];
  });
  // Any case, and a line break in a name is a character like any other.
  const isProtected = picomatch(globs, { dot: true, flags: 'is' });
  return paths.filter((path) => isProtected(path));
}
