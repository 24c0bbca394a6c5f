import { ChangeOutline, ChangedFile, FileClass, isGenerated, totalsOf } from '@farhand/protocol';
import { isCode, looksLikeProse } from '../../files/file-kinds.js';
import { isTestPath } from '../../files/test-paths.js';

export const MAX_OUTLINED_FILES = 200;
const MAX_SUBSYSTEMS = 20;
const MAX_SIGNAL_PATHS = 5;

const CI = /^(\.github\/(workflows|actions)\/|\.(circleci|buildkite|ci)\/|\.gitlab-ci\.yml$|Jenkinsfile$)/;
const MANIFEST =
  /(^|\/)(package\.json|Cargo\.toml|go\.mod|pyproject\.toml|requirements[^/]*\.txt|pom\.xml|build\.gradle(\.kts)?)$/;
/** These folders hold the parts of a project, and are no part themselves. */
const SUBSYSTEM = /^((src|apps|libs?|packages|crates|internal|cmd)\/)?[^/]+(?=\/)/;

type Classified = ChangeOutline['files'][number];

export function outlineOf(changed: ChangedFile[]): ChangeOutline {
  const files = changed.map((file): Classified => ({ ...file, classes: [classOf(file.path)] }));
  const ofClass = (wanted: FileClass): Classified[] => files.filter(({ classes }) => classes.includes(wanted));
  const [production, tests] = [ofClass('production'), ofClass('test')];
  const signals = {
    production_without_tests: tests.length === 0 ? production : [],
    tests_deleted: tests.filter(({ status }) => status === 'deleted'),
    ci_changed: ofClass('ci'),
    manifest_changed: files.filter(({ path }) => MANIFEST.test(path)),
  };
  const { total, additions, deletions } = totalsOf(changed);
  return {
    stats: {
      files_changed: total,
      insertions: additions,
      deletions,
      binary_files: files.filter(({ binary }) => binary).length,
    },
    file_classes: { counts_observed: Object.fromEntries(tally(files.flatMap(({ classes }) => classes))) },
    coverage: {
      production_changed: production.length > 0,
      tests_changed: tests.length > 0,
      docs_changed: ofClass('docs').length > 0,
    },
    subsystems: tally(files.map(({ path }) => SUBSYSTEM.exec(path)?.[0] ?? '.'))
      .slice(0, MAX_SUBSYSTEMS)
      .map(([name, count]) => ({ name, path_count_observed: count })),
    signals: Object.entries(signals)
      .filter(([, found]) => found.length > 0)
      .map(([name, found]) => ({ name, paths: found.slice(0, MAX_SIGNAL_PATHS).map(({ path }) => path) })),
    files: files.slice(0, MAX_OUTLINED_FILES),
  };
}

function classOf(path: string): FileClass {
  if (isGenerated(path)) return 'generated';
  if (CI.test(path)) return 'ci';
  if (isTestPath(path)) return 'test';
  if (looksLikeProse(path)) return 'docs';
  return isCode(path) ? 'production' : 'other';
}

/** The most frequent first. */
function tally(names: string[]): [string, number][] {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a);
}
