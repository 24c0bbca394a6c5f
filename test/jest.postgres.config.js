// The second pass: the end-to-end specs whose result can depend on the database, with the product on PostgreSQL and
// on Node 24, as in the image. A new spec is in it until it is listed here, which is why no whole folder is listed.
// List a spec only if none of its cases is about what the server stores, finds, orders, pages or races on.
import all from '../jest.config.js';

/** They choose their own database, or start no server that could use PostgreSQL. */
const OWN_DATABASE = {
  core: ['runner-boundary'],
  files: ['boundary'],
  git: ['snapshot-store'],
  hosting: ['backup', 'full-disk', 'migrations', 'node-24', 'put-back', 'replicas', 'stalled-database'],
  jobs: ['faults'],
  workflows: ['scripts', 'serve', 'walk'],
};

/** The runner decides their results. hosting/node-24 tries each kind of its work on Node 24. */
const RUNNER_WORK = {
  artifacts: ['writing'],
  browser: ['browser'],
  coding: ['worktrees'],
  console: ['commits'],
  extensions: ['plugins', 'skills'],
  files: [
    'documents',
    'edit',
    'file-system',
    'interruptions',
    'late-writes',
    'patches',
    'read',
    'syntax',
    'undo',
    'undo-commands',
  ],
  git: ['checkpoints', 'odd-changes', 'safety', 'states'],
  jobs: ['commands', 'policy', 'terminal'],
  navigation: ['languages', 'project-code', 'projects', 'servers'],
  review: ['diffs', 'git-paths', 'history'],
  sandbox: ['files', 'git', 'network', 'unavailable'],
  search: ['folders', 'search'],
  secrets: ['leaks', 'masks'],
  validation: [
    'builds',
    'comparisons',
    'declared',
    'unbuilt',
    'driver-compiled',
    'driver-python',
    'go',
    'node-caches',
    'node-checks',
    'node-runners',
    'node-tests',
    'syntax',
    'weakening',
    'own-repository',
    'python',
    'rust',
    'verdict',
  ],
  workflows: ['loose-ends'],
};

/** They are about a command, a page, a protocol, a guard or a wording. Other specs cover the rows that they pass through. */
const SURFACES = {
  apps: ['apps'],
  coding: ['loop', 'text'],
  console: ['browser', 'review-page'],
  core: [
    'cli',
    'contract',
    'cors',
    'forgiving',
    'getting-started',
    'install',
    'older-runner',
    'package',
    'plain-calls',
    'runner-link',
  ],
  extensions: ['code-mode', 'guidance'],
  hosting: ['slow-clients'],
  oauth: ['browser', 'client-documents', 'tunnel'],
  operations: ['company-network', 'doctor', 'service'],
  teams: ['admin-cli', 'authorization'],
  workflows: ['second-person'],
};

const leftOut = [OWN_DATABASE, RUNNER_WORK, SURFACES]
  .flatMap(Object.entries)
  .flatMap(([folder, names]) => names.map((name) => `<rootDir>/test/e2e/${folder}/${name}\\.spec\\.ts$`));

export default {
  ...all,
  rootDir: '..',
  roots: ['<rootDir>/test/e2e'],
  testPathIgnorePatterns: leftOut,
  globalSetup: '<rootDir>/test/support/on-postgres.mjs',
  globalTeardown: '<rootDir>/test/support/on-postgres.mjs',
};
