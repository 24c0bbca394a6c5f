// A lib may import only those before it in this list.
const libs = [
  'protocol',
  'view-models',
  'cluster',
  'database',
  'tooling',
  'audit',
  'identity',
  'sign-in',
  'oauth',
  'runners',
  'projects',
  'sessions',
  'workspace',
  'navigation',
  'jobs',
  'validation',
  'review',
  'extensions',
  'goals',
  'approvals',
  'session-lifecycle',
  'mcp-apps',
  'workflows',
  'admin',
  'console',
];

const forbid = (name, from, to) => ({ name, severity: 'error', from, to });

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
      { path: '^libs/', pathNot: ['^$1/', '^libs/[^/]+/src/index\\.ts$'] },
    ),
    ...libs
      .slice(0, -1)
      .map((lib, at) =>
        forbid('lib-order', { path: `^libs/${lib}/` }, { path: `^libs/(${libs.slice(at + 1).join('|')})/` }),
      ),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    exclude: { path: '\\.spec\\.ts$' },
    tsConfig: { fileName: 'tsconfig.json' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
  },
};
