// A lib may import only those before it in this list.
const libs = [
  'protocol',
  'view-models',
  'cluster',
  'database',
  'retention',
  'tooling',
  'audit',
  'identity',
  'sign-in',
  'oauth',
  'runners',
  'projects',
  'policies',
  'sessions',
  'workspace',
  'navigation',
  'jobs',
  'validation',
  'review',
  'browser',
  'extensions',
  'goals',
  'approvals',
  'session-lifecycle',
  'mcp-apps',
  'workflows',
  'admin',
  'console',
];

const runner = 'apps/runner/src';

// A folder of the runner may import only those before it in this list.
const runnerFolders = [
  'pacing',
  'files',
  'masking',
  'config',
  'projects',
  'connection',
  'git',
  'secrets',
  'programs',
  'registration',
  'reading',
  'search',
  'syntax',
  'edits',
  'artifacts',
  'snapshots',
  'tracking',
  'review',
  'jobs',
  'validation',
  'worktrees',
  'lsp',
  'browser',
  'extensions',
  'workflows',
  'storage',
];

// Only these may start a process. All else in the runner asks `ProgramLauncher`, which decides what is confined.
const processStarters = [
  'programs/',
  // These run the runner's own Git and ripgrep, with arguments that the runner writes.
  'git/spawn-git\\.ts$',
  'search/ripgrep\\.ts$',
  'jobs/logs/log-search\\.ts$',
  // This runs the runner's own reader of PDFs and notebooks, apart so that its memory can be capped.
  'reading/documents/extract\\.ts$',
  // The first starts the supervisor, and the supervisor starts what `ProgramLauncher` worked out.
  'jobs/supervisor-link\\.ts$',
  'jobs/supervisor/',
  // The check driver is itself a job, so whatever it starts is confined as it is.
  'validation/driver/',
];

const forbid = (name, from, to) => ({ name, severity: 'error', from, to });

const within = (parent, folders) => `^${parent}/(${folders.join('|')})/`;

/** Of all that lies under `parent`, a folder may import only itself and those before it. */
const inOrder = (name, parent, folders) =>
  folders.map((folder, at) =>
    forbid(
      name,
      { path: within(parent, [folder]) },
      { path: `^${parent}/`, pathNot: within(parent, folders.slice(0, at + 1)) },
    ),
  );

/** No import has an empty path, so every file of a folder that the list lacks breaks this rule. */
const allListed = (name, parent, folders) => ({
  name,
  severity: 'error',
  module: { path: `^${parent}/[^/]+/`, pathNot: within(parent, folders) },
  to: { path: '^$' },
});

export default {
  forbidden: [
    forbid('no-cycles', {}, { circular: true }),
    forbid('resolvable', {}, { couldNotResolve: true }),
    forbid(
      'web-needs-only-view-models',
      { path: '^apps/web/' },
      { path: '^(libs|apps)/', pathNot: '^(libs/view-models|apps/web)/' },
    ),
    // What the bundled web app and the command's build script import is not needed at run time.
    forbid(
      'declared-packages',
      { pathNot: '^apps/(web/|cli/bundle\\.mjs$)' },
      { dependencyTypes: ['npm-no-pkg', 'npm-dev'] },
    ),
    forbid('libs-know-no-app', { path: '^libs/' }, { path: '^apps/' }),
    forbid('only-the-cli-joins-apps', { path: '^apps/(server|runner)/' }, { path: '^apps/', pathNot: '^apps/$1/' }),
    forbid('runner-needs-only-protocol', { path: '^apps/runner/' }, { path: '^libs/', pathNot: '^libs/protocol/' }),
    forbid('protocol-is-free-of-nest', { path: '^libs/protocol/' }, { path: '@nestjs/' }),
    forbid(
      'libs-through-their-index',
      { path: '^((?:apps|libs)/[^/]+)/' },
      // The sandbox's keeper takes the last by itself, since the whole lib would slow its start.
      { path: '^libs/', pathNot: ['^$1/', '^libs/[^/]+/src/index\\.ts$', '^libs/protocol/src/network/proxy\\.ts$'] },
    ),
    forbid(
      'programs-start-in-one-place',
      { path: `^${runner}/`, pathNot: processStarters.map((path) => `^${runner}/${path}`) },
      {
        path: [
          '^(node:)?child_process$',
          'node_modules/simple-git/',
          'node_modules/@modelcontextprotocol/.*/client/stdio',
        ],
      },
    ),
    forbid(
      'programs-through-their-launcher',
      // The two that sweep a sandbox's folders must know its layout, and start no program.
      { path: `^${runner}/`, pathNot: `^${runner}/(programs/|storage/(sandbox-expiry|mount-points)\\.ts$)` },
      {
        path: `^${runner}/programs/(sandbox/|(program|environment|command-line)\\.ts$)`,
        dependencyTypesNot: ['type-only'],
      },
    ),
    ...inOrder('lib-order', 'libs', libs),
    ...inOrder('runner-folder-order', runner, runnerFolders),
  ],
  required: [
    allListed('lib-missing-from-order', 'libs', libs),
    allListed('runner-folder-missing-from-order', runner, runnerFolders),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    exclude: { path: '\\.spec\\.ts$' },
    tsConfig: { fileName: 'tsconfig.json' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
  },
};
