import { join, posix } from 'node:path';
import { upwards } from '../source.js';
import type { Adapter, Place } from './adapter.js';
import { type Statement, statementsOf } from './gradle-script.js';
import { JVM_SOURCES, checkRequest, hasTestSources, junitSettings, settingsIn, throughWrapper } from './jvm.js';

const SETTINGS = ['settings.gradle', 'settings.gradle.kts'];
const BUILDS = ['build.gradle', 'build.gradle.kts'];
const WRAPPER = ['gradlew', 'gradle/wrapper/gradle-wrapper.properties', 'gradle/wrapper/gradle-wrapper.jar'];
const SCRIPT = /\.gradle(\.kts)?$|(^|\/)(buildSrc|build-logic)\/(.*\/)?src\/main\/.*\.(kt|groovy|java)$/;
const ABOUT_TESTS =
  /\b[tT]est\b|\btesting\b|compileTest|ignoreFailures|startParameter|taskGraph|\bonlyIf\b|\b(isE|setE|e)nabled\b|\bprojectDir=|^buildFileName/;
/** Dependencies and what is printed decide nothing about which tests run. */
const HARMLESS =
  /^(dependencies|testLogging|plugins|import |repositories|finalizedBy|maxHeapSize|maxParallelForks|description|group\b)|(^|\.)testLogging\b/;
const FLAGS = [
  ...['--no-daemon', '--offline', '--console=plain', '--continue', '--rerun-tasks', '--no-build-cache'],
  ...['-Dorg.gradle.configuration-cache=false', '-Dorg.gradle.unsafe.configuration-cache=false'],
  // Kotlin's compiler has a daemon of its own.
  ...['-Pkotlin.compiler.execution.strategy=in-process', '-Porg.gradle.java.installations.auto-download=false'],
];

/** A whole build is one package, which its settings file defines. */
export const gradle: Adapter = {
  name: 'gradle',
  manifests: [...SETTINGS, ...BUILDS],
  sources: JVM_SOURCES,
  shared: [],
  additive: /^the project /,

  async isPackage({ source, dir }) {
    // A project that keeps both builds needs only one of them to pass.
    if (posix.basename(dir) === 'buildSrc' || (await source.hasAny(dir, ['pom.xml']))) return false;
    const [own, ...above] = await Promise.all(upwards(dir).map((folder) => source.hasAny(folder, SETTINGS)));
    return own === true || !above.includes(true);
  },

  async packageName({ source, dir }) {
    const [settings = ''] = Object.values(await source.contents(dir, SETTINGS));
    return /rootProject\.name\s*=\s*["']([^"']+)/.exec(settings)?.[1];
  },

  memberGlobs: () => Promise.resolve([]),
  has: async (place, action) => action === 'check' || (action === 'test' && (await hasTestSources(place))),
  // The tests compile everything anyway.
  isChosen: (_, action) => Promise.resolve(action === 'test'),

  async definition(place) {
    const { source, dir } = place;
    const parts: Record<string, unknown> = { ...(await settingsIn(place, WRAPPER)), ...(await junitSettings(place)) };
    for (const [path, lines] of Object.entries(await settingsIn(place, ['gradle.properties']))) {
      const deciding = lines.filter((line) => /^[^=]*(test|skip)/i.test(line) && !/^[^=]*version/i.test(line));
      if (deciding.length > 0) parts[`the test settings in ${path}`] = deciding;
    }
    const scripts = (await source.pathsUnder(dir)).filter((path) => SCRIPT.test(path));
    for (const [path, text] of Object.entries(await source.contents('.', scripts))) {
      const statements = statementsOf(text);
      const deciding = statements.filter(decidesTests).map(({ blocks, text: own }) => [...blocks, own].join(' > '));
      const isSubproject = BUILDS.includes(posix.basename(path)) && posix.dirname(path) !== dir;
      // A new project may set up its own tests, but not those of the others.
      if (isSubproject && !/rootProject|allprojects|project\(|gradle\./.test(deciding.join()))
        parts[`the project ${posix.dirname(path)}, or its test settings`] = deciding;
      else if (deciding.length > 0) parts[`the test settings in ${path}`] = deciding;
      for (const { blocks, text: own } of statements.filter(isInclude))
        for (const name of own.match(/"[^"]*"/g) ?? [own]) parts[`the project ${name} in ${path}`] = blocks;
    }
    return parts;
  },

  async invocation(step) {
    checkRequest('Gradle', step);
    const { action, filter } = step.request;
    const task = action === 'test' ? 'test' : 'testClasses';
    return throughWrapper(step, 'gradlew', {
      format: 'gradle',
      command: `gradle ${task}`,
      argv: ['gradle', ...FLAGS, task],
      cache: (await projectFolders(step)).flatMap((dir) =>
        ['build', '.gradle', '.kotlin'].map((name) => join(step.root, dir, name)),
      ),
      merged: true,
      selection: { filter },
    });
  },
};

function isInclude({ text }: Statement): boolean {
  return /^include\b/.test(text);
}

function decidesTests(statement: Statement): boolean {
  const all = [...statement.blocks, statement.text];
  if (all.some((text) => HARMLESS.test(text)) || (isInclude(statement) && statement.blocks.length === 0)) return false;
  const isVersion = /^(def|val|ext\.)? ?\w*version\w*=/i.test(statement.text);
  return !isVersion && all.some((text) => ABOUT_TESTS.test(text));
}

/** A project may have sources and no script of its own. */
async function projectFolders({ source, dir }: Place): Promise<string[]> {
  const folders = (await source.pathsUnder(dir)).flatMap((path) =>
    BUILDS.includes(posix.basename(path)) ? posix.dirname(path) : (/^(.+?)\/src\/(main|test)\//.exec(path)?.[1] ?? []),
  );
  return [...new Set([dir, ...folders])];
}
