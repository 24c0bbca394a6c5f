import { join, posix } from 'node:path';
import { upwards } from '../source.js';
import { type Adapter, type Place, strings } from './adapter.js';
import { JVM_SOURCES, checkRequest, hasTestSources, junitSettings, settingsIn, throughWrapper } from './jvm.js';

const LISTS = ['module', 'plugin', 'profile'];
const WRAPPER = ['mvnw', '.mvn/wrapper/maven-wrapper.properties', '.mvn/wrapper/maven-wrapper.jar'];
const OPTIONS = ['.mvn/maven.config', '.mvn/jvm.config', '.mvn/extensions.xml'];
const TEST_PROPERTY =
  /^(test|groups|excludedGroups|argLine|jvm|enableAssertions|failIfNoTests|skip(Tests|UTs?|UnitTests)?|maven\.(test|main)\..*|surefire\.(?!.*version).*)$/;
/** Maven goes by file times, so all that it compiled or generated is removed first. */
const BUILT = [
  'classes',
  'test-classes',
  'maven-status',
  'generated-sources',
  'generated-test-sources',
  'surefire-reports',
];

interface Plugin {
  artifactId?: unknown;
  configuration?: Record<string, unknown>;
  executions?: unknown;
}

/** What a project and each of its profiles can hold. */
interface Section {
  id?: unknown;
  activation?: unknown;
  modules?: { module?: unknown };
  properties?: Record<string, unknown>;
  build?: {
    directory?: unknown;
    testSourceDirectory?: unknown;
    plugins?: { plugin?: Plugin[] };
    pluginManagement?: { plugins?: { plugin?: Plugin[] } };
  };
}

interface Pom extends Section {
  artifactId?: unknown;
  packaging?: unknown;
  profiles?: { profile?: Section[] };
}

/** A whole build is one package, since its modules can only be tested together without installing them. */
export const maven: Adapter = {
  name: 'maven',
  manifests: ['pom.xml'],
  sources: JVM_SOURCES,
  stopsAtNested: true,
  shared: [],
  additive: /^the module /,

  async isPackage({ source, dir }) {
    const builds = await Promise.all(
      upwards(dir)
        .slice(1)
        .map((folder) => modulesOf({ source, dir: folder })),
    );
    return !builds.flat().includes(dir);
  },

  packageName: async (place) => (await pomOf(place)).artifactId,
  memberGlobs: () => Promise.resolve([]),
  has: async (place, action) => action === 'check' || (action === 'test' && (await hasTestSources(place))),
  // The tests compile everything anyway.
  isChosen: (_, action) => Promise.resolve(action === 'test'),

  async definition(place) {
    const parts: Record<string, unknown> = {
      ...(await settingsIn(place, [...WRAPPER, ...OPTIONS])),
      ...(await junitSettings(place)),
    };
    for (const dir of await modulesOf(place)) {
      const path = posix.join(dir, 'pom.xml');
      const label = dir === place.dir ? `the test settings in ${path}` : `the module ${dir}, or its test settings`;
      parts[label] = testSettings(await pomOf({ ...place, dir }));
    }
    return parts;
  },

  async invocation(step) {
    checkRequest('Maven', step);
    const { action, filter } = step.request;
    const goal = action === 'test' ? 'test' : 'test-compile';
    const builds = await Promise.all((await modulesOf(step)).map((dir) => buildFolder({ ...step, dir })));
    const cache = builds.map((folder) => join(step.root, folder));
    const chosen = filter
      ? [`-Dtest=*${filter}*,*#*${filter}*`, '-DfailIfNoTests=false', '-Dsurefire.failIfNoSpecifiedTests=false']
      : [];
    // A failed test would keep the modules after it from being tested. The reports still show it.
    const goingOn = ['--fail-at-end', '-Dmaven.test.failure.ignore=true', '-Dsurefire.skipAfterFailureCount=0'];
    return throughWrapper(step, 'mvnw', {
      format: 'maven',
      command: `mvn ${goal}`,
      argv: ['mvn', '--batch-mode', '--offline', ...goingOn, ...chosen, goal],
      env: { MAVEN_SKIP_RC: 'true' },
      clear: cache.flatMap((folder) => BUILT.map((name) => join(folder, name))),
      cache,
      selection: { filter },
    });
  },
};

/** One that is absent or malformed reads as empty, and Maven explains the latter. */
function pomOf({ source, dir }: Place): Promise<Pom> {
  return source.once(`pom ${dir}`, async () => {
    const text = await source.text(dir, 'pom.xml');
    if (text === undefined) return {};
    const { XMLParser } = await import('fast-xml-parser');
    const parser = new XMLParser({ parseTagValue: false, isArray: (name) => LISTS.includes(name) });
    try {
      return { ...(parser.parse(text) as { project?: Pom }).project };
    } catch {
      return {};
    }
  });
}

/** This folder and the modules that are always built with it. A profile's modules may be left out, so they stand alone. */
async function modulesOf({ source, dir }: Place): Promise<string[]> {
  const folders = new Set([dir]);
  for (const folder of folders) {
    for (const module of strings((await pomOf({ source, dir: folder })).modules?.module)) {
      const path = posix.join(folder, module.replace(/(^|\/)[^/]*\.xml$/, ''), '.').replace(/\/$/, '');
      if (!path.startsWith('..')) folders.add(path);
    }
  }
  return [...folders];
}

async function buildFolder(place: Place): Promise<string> {
  const [named = ''] = strings([(await pomOf(place)).build?.directory]);
  const name = named.replace(/^\$\{(project\.)?basedir\}\//, '');
  return posix.join(place.dir, /^\w[\w-]*$/.test(name) ? name : 'target');
}

/** Surefire's settings without its version, and all else in a pom that can keep a test from running. */
function testSettings(pom: Pom): unknown {
  const sections = [pom, ...(pom.profiles?.profile ?? [])];
  const pluginsOf = ({ build }: Section): unknown[] =>
    [build?.plugins?.plugin, build?.pluginManagement?.plugins?.plugin].flat().flatMap((plugin): unknown[] => {
      const { artifactId, configuration, executions } = plugin ?? {};
      if (artifactId === 'maven-surefire-plugin')
        return configuration || executions ? [{ configuration, executions }] : [];
      if (artifactId !== 'maven-compiler-plugin') return [];
      const leaving = Object.entries(configuration ?? {}).filter(([key]) => /^(skip|test(In|Ex)cludes)/.test(key));
      return [...leaving, ...(/testCompile/.test(JSON.stringify(executions ?? '')) ? [executions] : [])];
    });
  const plugins = JSON.stringify(sections.map(pluginsOf));
  const decides = (name: string): boolean =>
    TEST_PROPERTY.test(name) || (plugins.includes(`\${${name}}`) && !/version/i.test(name));
  const settings = sections.flatMap((section) => {
    const properties = Object.entries(section.properties ?? {}).filter(([name]) => decides(name));
    const own = [
      ...pluginsOf(section),
      ...properties.sort(([a], [b]) => (a < b ? -1 : 1)),
      ...strings([section.build?.testSourceDirectory]),
    ];
    return own.length > 0 ? [{ profile: section.id, activation: section.activation, own }] : [];
  });
  return { settings, buildsNothing: pom.packaging === 'pom' };
}
