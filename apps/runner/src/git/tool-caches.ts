/** What tools leave behind when they run, in gitignore syntax. Untracked, it is not source, even if nothing ignores it. */
export const TOOL_CACHES = [
  ...['node_modules', '.next', '.nuxt', '.svelte-kit', '.turbo', '.parcel-cache', '.nyc_output'].map(folder),
  ...['__pycache__', '.pytest_cache', '.mypy_cache', '.ruff_cache', '.hypothesis', '.tox', '.nox', '.venv'].map(folder),
  ...['.gradle', '.terraform', '.ipynb_checkpoints', '*.egg-info'].map(folder),
  // Folders called "target" or "coverage" may hold source, so only what Cargo and Istanbul put there is named.
  ...['debug/', 'release/', 'tmp/', 'CACHEDIR.TAG', '.rustc_info.json', '.rustdoc_fingerprint.json'].map(
    (name) => `**/target/${name}`,
  ),
  ...['lcov-report/', 'lcov.info', 'clover.xml', 'coverage-final.json'].map((name) => `**/coverage/${name}`),
  '*.pyc',
  '*.tsbuildinfo',
  '.coverage',
  '.eslintcache',
  '.DS_Store',
];

/** The flags with which `ls-files` lists the untracked files that count as source. */
export const UNTRACKED_SOURCE = ['--others', '--exclude-standard', ...TOOL_CACHES.map((name) => `--exclude=${name}`)];

function folder(name: string): string {
  return `${name}/`;
}
