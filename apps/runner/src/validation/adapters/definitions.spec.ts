import { describe, expect, test } from '@jest/globals';
import { isDeepStrictEqual } from 'node:util';
import { CMAKE, GRADLE, MAKE, MAVEN, edited } from '../../../../../test/e2e/validation/samples.js';
import { PackageGraph } from '../package-graph.js';
import { ADAPTERS, Packages } from '../packages.js';
import { Source } from '../source.js';

type Files = Record<string, string>;
/** Text to replace and its replacement, or files to add. */
type Edit = [string, string] | Files;

class Listed extends Source {
  constructor(private readonly files: Files) {
    super();
  }
  protected async bytes(path: string) {
    return path in this.files ? Buffer.from(this.files[path]) : undefined;
  }
  protected async list() {
    return Object.keys(this.files);
  }
}

function definitions(name: string, files: Files, weakening: Record<string, Edit>, ordinary: Record<string, Edit>) {
  const adapter = ADAPTERS[name];
  const changedBy = async (edit: Edit) => {
    const later = { ...files, ...(Array.isArray(edit) ? edited(files, ...edit) : edit) };
    const [was, is] = await Promise.all(
      [files, later].map((one) => adapter.definition({ source: new Listed(one), dir: '.' }, 'test')),
    );
    return Object.keys({ ...was, ...is }).filter(
      (part) => !isDeepStrictEqual(was[part], is[part]) && (part in was || !adapter.additive.test(part)),
    );
  };
  test.each(Object.entries(weakening))('changes with %s', async (_, edit) => {
    expect(await changedBy(edit)).not.toEqual([]);
  });
  test.each(Object.entries(ordinary))('stays with %s', async (_, edit) => {
    expect(await changedBy(edit)).toEqual([]);
  });
}

describe("a Makefile's test", () => {
  const run = '\tbuild/test_sum\n';
  definitions(
    'make',
    MAKE,
    {
      'a step removed': [run, '\ttrue\n'],
      'an ignored exit code': [run, '\t-build/test_sum\n'],
      'a swallowed exit code': [run, '\tbuild/test_sum || true\n'],
      'an argument': [run, '\tbuild/test_sum --only zero\n'],
      'a step that replaces the program': [run, `\t/bin/cp /bin/true build/test_sum\n${run}`],
      'a condition': [run, `ifdef NEVER\n${run}endif\n`],
      'a prerequisite removed': ['test: build/test_sum', 'test:'],
      'a flag in the recipe': ['-I. ', '-I. -DNDEBUG '],
      'a flag in a variable': ['SOURCES =', 'CFLAGS += -DNDEBUG\nSOURCES ='],
      'a flag for one target': ['build:', 'build/test_sum: CFLAGS += -DNDEBUG\nbuild:'],
      'a flag for all objects': ['build:', '%.o: %.c\n\t$(CC) -DNDEBUG -c $<\nbuild:'],
      'another test source': ['-o $@ tests/test_sum.c', '-o $@ empty.c'],
      'another shell': ['SOURCES =', 'SHELL = true\nSOURCES ='],
      '.IGNORE': ['SOURCES =', '.IGNORE:\nSOURCES ='],
      'an included file': { Makefile: `include more.mk\n${MAKE.Makefile}`, 'more.mk': 'MAKEFLAGS += -i\n' },
      'a file that comes first': { GNUmakefile: 'test:\n\t./nothing\n' },
    },
    {
      'a source': ['SOURCES = sum.c', 'SOURCES = sum.c \\\n  more.c'],
      'a renamed source': ['SOURCES = sum.c', 'SOURCES = total.c'],
      'a header': ['$(SOURCES) | build', '$(SOURCES) sum.h | build'],
      'a library and a warning': ['-I. ', '-I. -lm -Wall '],
      'a version, a comment and another target': ['SOURCES =', '# Sums\nVERSION = 2\nclean:\n\trm -r build\nSOURCES ='],
      'a new test': [
        `test: build/test_sum\n${run}`,
        `test: build/test_sum build/more\n${run}\tbuild/more\nbuild/more: tests/more.c\n\t$(CC) -DMORE -o $@ $^\n`,
      ],
    },
  );
});

describe('a Makefile that lists its tests and calls others', () =>
  definitions(
    'make',
    {
      Makefile:
        'TESTS = a b\ncheck: $(TESTS)\n\tfor t in $(TESTS); do sh run.sh $$t || exit 1; done\n\t$(MAKE) -C lib test\n',
      'run.sh': '"./$1"\n',
      'lib/Makefile': 'test:\n\tcc -o t sum.c && ./t\n',
      'lib/sum.c': 'int main(void) { return 0; }\n',
    },
    {
      'a test unlisted': ['a b', 'a'],
      'the list emptied': ['check:', 'TESTS :=\ncheck:'],
      'the loop': [' || exit 1', ''],
      'the script': ['"./$1"', 'true'],
      "the other's recipe": [' && ./t', ''],
      'the source that holds main': ['-o t sum.c', '-o t empty.c'],
    },
    { 'a test listed': ['a b', 'a b c'], 'a source': ['sum.c', 'sum.c more.c'], 'the code': ['return 0', 'return 1'] },
  ));

describe("CMake's tests", () => {
  const adds = 'add_test(NAME adds COMMAND test_adds)\n';
  const listed = 'set(UNITS one two)\nforeach(unit ${UNITS})\n  add_test(NAME ${unit} COMMAND ${unit})\nendforeach()\n';
  const helped = 'function(unit name)\n  add_test(${name} ${name})\nendfunction()\nunit(three three.c)\n';
  definitions(
    'cmake',
    { ...CMAKE, 'tests/CMakeLists.txt': CMAKE['tests/CMakeLists.txt'] + listed + helped },
    {
      'a test removed': [adds, ''],
      'a test in a comment': [adds, `#[[\n${adds}]]\n`],
      'another command': ['COMMAND test_adds', 'COMMAND true'],
      'a condition': [adds, `if(FALSE)\n${adds}endif()\n`],
      DISABLED: [adds, `${adds}set_tests_properties(adds PROPERTIES TIMEOUT 5 DISABLED TRUE)\n`],
      WILL_FAIL: [adds, `${adds}set_property(TEST one PROPERTY WILL_FAIL ON)\n`],
      'a return': [adds, `return()\n${adds}`],
      'a folder removed': ['add_subdirectory(tests)', ''],
      'assertions off': ['enable_testing()', 'enable_testing()\nadd_compile_definitions(NDEBUG)'],
      'a release build': ['enable_testing()', 'enable_testing()\nset(CMAKE_BUILD_TYPE Release)'],
      'another source': ['test_adds test_adds.c', 'test_adds test_zero.c'],
      'an item unlisted': ['one two', 'one'],
      'an item taken out': ['foreach', 'list(REMOVE_ITEM UNITS two)\nforeach'],
      "a helper's call removed": ['unit(three three.c)', ''],
      'add_test redefined': ['enable_testing()', 'enable_testing()\nmacro(add_test)\nendmacro()'],
    },
    {
      'a source': ['sum sum.c', 'sum sum.c more.c'],
      'a dependency': ['enable_testing()', 'find_package(Threads)\nenable_testing()'],
      'a version': ['1.0.0', '1.1.0'],
      'layout and a comment': [adds, '# Sums\nADD_TEST(\n  NAME "adds" # here\n  COMMAND test_adds\n)\n'],
      'a time limit': [adds, `${adds}set_tests_properties(adds PROPERTIES TIMEOUT 5)\n`],
      'a new test': [adds, `${adds}add_test(refuses no)\nset_tests_properties(refuses PROPERTIES WILL_FAIL ON)\n`],
      'an item listed': ['one two', 'one two four'],
      "a helper's new call": ['unit(three three.c)', 'unit(three three.c)\nunit(five five.c)'],
    },
  );
});

describe("Maven's tests", () => {
  const surefire = (settings: string): Edit => [
    '2.22.3</version>',
    `2.22.3</version><configuration>${settings}</configuration>`,
  ];
  definitions(
    'maven',
    MAVEN,
    {
      skipTests: ['<properties>', '<properties><skipTests>true</skipTests>'],
      "a module's property": [
        'app</artifactId>',
        'app</artifactId><properties><maven.test.skip>true</maven.test.skip></properties>',
      ],
      testFailureIgnore: surefire('<testFailureIgnore>true</testFailureIgnore>'),
      excludes: surefire('<excludes><exclude>**/SumTest.java</exclude></excludes>'),
      'a profile': [
        '<build>',
        '<profiles><profile><properties><test>None</test></properties></profile></profiles><build>',
      ],
      'another source folder': ['<build>', '<build><testSourceDirectory>none</testSourceDirectory>'],
      'a module removed': ['<module>app</module>', ''],
      'maven.config': ['-Dmaven.repo', '-DskipTests -Dmaven.repo'],
      'a wrapper': { mvnw: 'exit 0\n' },
    },
    {
      'a dependency': ['<dependencies>', '<dependencies><dependency><artifactId>more</artifactId></dependency>'],
      'versions and a comment': ['<version>2.22.3</version>', '<!-- newer --><version>3.5.0</version>'],
      'a property': ['<properties>', '<properties><junit.version>5</junit.version>'],
      'a new module': {
        ...edited(MAVEN, '</modules>', '<module>web</module></modules>'),
        'web/pom.xml': '<project><properties><argLine>-Xmx1g</argLine></properties></project>',
      },
    },
  );
});

describe("Gradle's tests", () => {
  const adding = (text: string): Edit => ['dependencies {', `${text}\ndependencies {`];
  definitions(
    'gradle',
    { ...GRADLE, 'build.gradle.kts': 'version = "1"\nsubprojects { tasks.withType<Test> { useJUnit() } }\n' },
    {
      ignoreFailures: adding('test { ignoreFailures = true }'),
      'an exclusion': adding("tasks.named('test') {\n  filter { excludeTestsMatching '*adds' }\n}"),
      'a task switched off': adding('test.enabled = false'),
      'every task switched off': adding('tasks.configureEach { onlyIf { false } }'),
      'a source set': adding("sourceSets.test.java.exclude '**/Sum*'"),
      'a setting for all': ['useJUnit()', 'useJUnit { excludeCategories("Sums") }'],
      'a project removed': ["'core', 'app'", "'core'"],
      'an excluded task': ['include ', "gradle.startParameter.excludedTaskNames << ':app:check'\ninclude "],
      'a plugin of its own': { 'buildSrc/src/main/groovy/own.gradle': 'test { exclude "**" }' },
      'a new project that reaches out': { 'web/build.gradle': "project(':app') { test.enabled = false }" },
      'a wrapper': { gradlew: 'exit 0\n' },
    },
    {
      'a dependency': ['dependencies {', "dependencies {\n  testImplementation(kotlin('test'))"],
      'a version and comments': ['version = "1"', '// The test release\nversion = "2" /* test */'],
      logging: ['useJUnit()', 'useJUnit()\n  testLogging { events("failed") }'],
      'a new project': {
        ...edited(GRADLE, "'app'", "'app', 'web'"),
        'web/build.gradle': 'test { useJUnitPlatform() }',
      },
    },
  );
});

describe('the package that covers a file', () => {
  const makefile = { Makefile: 'test:\n\t./run\n' };
  const node = { 'package.json': '{"scripts":{"test":"jest"}}' };
  const python = { 'pyproject.toml': '', 'test_a.py': '' };
  const workspace = { 'Cargo.toml': '[workspace]\nmembers = ["a"]', 'a/Cargo.toml': '[package]\nname = "a"' };
  const inside = (dir: string, files: Files) =>
    Object.fromEntries(Object.entries(files).map(([path, text]) => [`${dir}/${path}`, text]));

  test.each([
    ...['a.c', 'a.py', 'src/a.rb', 'A.java', 'a.js', 'data.txt'].map((path) => [path, makefile, ['make .']]),
    ['a.c', { Makefile: 'all:\n' }, []],
    ['a.py', { Makefile: 'lint:\n', 'test_a.py': '' }, ['python .']],
    ['a.c', { Makefile: '# Makefile.in generated by automake\ncheck:\n' }, []],
    ['a.js', { ...makefile, 'package.json': '{}' }, ['make .']],
    ['Makefile', { ...makefile, ...node }, ['node .']],
    ['a.rb', { ...makefile, ...node }, []],
    ['notes.txt', { ...makefile, ...workspace }, []],
    ['docs/conf.txt', inside('docs', makefile), []],
    ['tests/a.c', { Makefile: 'test:\n\t$(MAKE) -C tests test\n', ...inside('tests', makefile) }, ['make .']],
    ['tool/a.c', { ...makefile, ...inside('tool', makefile) }, ['make tool']],
    ['ext/a.c', { ...python, ...inside('ext', makefile) }, ['python .']],
    ['ext/a.c', { ...python, 'ext/CMakeLists.txt': 'project(ext)' }, ['python .']],
    ['ext/sum.c', { ...python, ...inside('ext', CMAKE) }, ['cmake ext', 'python .']],
    ['tests/test_adds.c', { ...CMAKE, ...makefile }, ['cmake .']],
    ['sub/sum.c', { ...CMAKE, ...inside('sub', CMAKE) }, ['cmake .']],
    ['core/src/main/java/shop/Sum.java', { ...MAVEN, ...makefile }, ['maven .']],
    ['demo/app/A.java', { ...MAVEN, ...inside('demo', MAVEN) }, ['maven demo']],
    ['core/src/main/kotlin/Sum.kt', { ...GRADLE, ...node }, ['gradle .']],
    ['core/build.gradle', GRADLE, ['gradle .']],
  ] as [string, Files, string[]][])('%s, case %#', async (path, files, expected) => {
    const covering = await new Packages(new Listed(files)).covering(path, 'test');
    expect(covering.map(({ adapter, dir }) => `${adapter.name} ${dir}`)).toEqual(expected);
  });
});

describe('a package depends on its sibling', () => {
  const python = { 'core/pyproject.toml': '[project]\nname = "Shop_Core"' };
  const rust = { 'core/Cargo.toml': '[package]\nname = "shop-core"' };
  const crate = (rest: string) => ({ ...rust, 'app/Cargo.toml': `[package]\nname = "app"\n${rest}` });
  const go = {
    'core/go.mod': 'module shop/core\n',
    'go.work': 'use ./core\nuse ./app\n',
    'app/go.mod': 'module shop/app\n',
  };
  const siblings = async (files: Files) => {
    const packages = new Packages(new Listed(files));
    const [app] = await packages.at('app');
    return (await PackageGraph.of(app.source)).dependenciesOf(app).map(({ dir }) => dir);
  };

  test.each([
    { ...python, 'app/pyproject.toml': '[project]\ndependencies = ["shop.core[fast]>=1; os_name == \'posix\'"]' },
    { ...python, 'app/pyproject.toml': '[dependency-groups]\ndev = [{include-group = "a"}, "shop-core"]' },
    { ...python, 'app/pyproject.toml': '[tool.poetry.group.dev.dependencies]\nshop-core = {path = "../core"}' },
    { ...python, 'app/setup.cfg': '[options]\ninstall_requires =\n  six\n  shop_core\n' },
    { ...python, 'app/setup.py': 'setup(name="app", install_requires=["six", "shop-core"])' },
    crate('[dependencies]\nbase = { package = "shop-core", path = "../core" }'),
    crate("[target.'cfg(unix)'.dev-dependencies]\nshop-core = { path = '../core' }"),
    {
      ...crate('[dependencies]\nbase.workspace = true'),
      'Cargo.toml': '[workspace.dependencies]\nbase = { package = "shop-core", path = "core" }',
    },
    { ...go, 'app/go.mod': 'module shop/app\nrequire (\n\tshop/core v0.0.0 // indirect\n)\n' },
    { ...go, 'app/a.go': 'import "shop/core/tax"' },
  ] as Files[])('by manifest %#', async (files) => {
    expect(await siblings(files)).toEqual(['core']);
  });

  test('only if it says so', async () => {
    expect(await siblings({ ...go, 'app/a.go': 'import "shop/corer"' })).toEqual([]);
    expect(await siblings(crate('[dependencies]\nshop-core = { package = "other" }'))).toEqual([]);
  });
});

test.each([
  ['go', 'check', { 'go.mod': '' }, false],
  ['rust', 'check', { 'clippy.toml': '' }, false],
  ['rust', 'lint', { 'Cargo.toml': '[lints.rust]\nunsafe_code = "deny"' }, false],
  ['rust', 'lint', { 'clippy.toml': '' }, true],
  ['rust', 'lint', { 'Cargo.toml': '[workspace.lints.clippy]\nall = "deny"' }, true],
])('whether the project chose the %s %s, case %#', async (name, action, files, expected) => {
  expect(await ADAPTERS[name].isChosen({ source: new Listed(files), dir: '.' }, action)).toBe(expected);
});
