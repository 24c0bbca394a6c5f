import { expect, test } from '@jest/globals';
import { projects } from './endings.js';
import { CMAKE, PROBES } from './samples.js';
import { finished, manifest, needing } from './workbench.js';

const project = projects();

/** Of the changed files, only `leftOut` is not compiled. */
async function expectUnproven(files: object, changes: object, leftOut: string) {
  const { is, said } = await (await project(files)).end(changes);
  expect([is, /No check covers (.*?)\. To/.exec(said)?.[1]]).toEqual([
    'needs_evidence source_unproven',
    `${leftOut} (not compiled)`,
  ]);
}

test('a dependent that cannot load the unbuilt package is not proven until that is built', async () => {
  const suite = (body: string) => `require('node:test')('weighs', () => require('node:assert').ok(${body}));\n`;
  const [core, till] = ['packages/core', 'packages/till'];
  const build = 'mkdir -p build && cp unit.js build/index.js';
  const { work, write, end } = await project(
    {
      'package.json': manifest({}, { workspaces: ['packages/*'] }),
      [`${core}/package.json`]: manifest({ build, test: 'node --test' }, { name: 'core', main: 'build/index.js' }),
      [`${core}/unit.js`]: 'exports.unit = "kg";\n',
      [`${core}/index.test.js`]: suite("require('./unit.js')"),
      [`${till}/package.json`]: manifest({ test: 'node --test' }, { name: 'till', dependencies: { core: '*' } }),
      [`${till}/alone.test.js`]: suite('true'),
      [`${till}/index.test.js`]: `const { unit } = require('core');\n${suite('unit')}`,
    },
    { setUp: 'mkdir node_modules && ln -s ../packages/core node_modules/core' },
  );
  expect(await end({ [`${core}/unit.js`]: 'exports.rate = 5;\n' })).toMatchObject({
    is: 'needs_evidence source_unproven',
    said: expect.stringMatching(/packages\/till.* cannot load \S*core\/build\/index\.js\. Build or install/),
  });

  const buildAndEnd = async () => {
    await work.ok('run_shell', { command: `cd ${core} && ${build}` });
    await finished(work, {});
    return end();
  };
  expect(await buildAndEnd()).toMatchObject({
    is: 'failed validation_failed',
    new_failures: [`weighs (${till}/index.test.js)`],
  });
  write({ [`${core}/unit.js`]: 'exports.unit = "lb";\n' });
  expect((await buildAndEnd()).is).toBe('ready_for_review');
});

needing(PROBES.cmake, 'CMake', () => {
  const withPart = (commands: string) => ({
    ...CMAKE,
    'CMakeLists.txt': `${CMAKE['CMakeLists.txt']}option(EXTRA "More" OFF)\nif(EXTRA)\nadd_library(extra extra.c)\n${commands}\nendif()\n`,
    'extra.c': 'int extra(void) { return 1; }\n',
  });
  const broken = { 'extra.c': 'int extra(void) { return nonsense; }\n' };

  test('a file behind an option is not proven', () =>
    expectUnproven(withPart(''), { ...broken, 'sum.c': `${CMAKE['sum.c']}int more;\n` }, 'extra.c'));

  test('an optional library with tests of its own is built', async () => {
    const { end } = await project(withPart('add_test(NAME extra COMMAND true)'));
    expect((await end(broken)).is).toBe('failed validation_failed');
  });
});

needing(['go version'], 'Go', () => {
  test('a file for another platform is not proven', () =>
    expectUnproven(
      {
        'go.mod': 'module example.test/calc\n\ngo 1.19\n',
        'a_test.go': 'package calc\n\nimport "testing"\n\nfunc TestA(t *testing.T) {}\n',
      },
      { 'a.go': 'package calc\n', 'a_windows.go': 'package calc\n\nvar A = nonsense\n' },
      'a_windows.go',
    ));
});

needing(['cargo --version'], 'Rust', () => {
  const lib = '#[test]\nfn runs() {}\n';
  test('a module that nothing declares is not proven', () =>
    expectUnproven(
      {
        '.gitignore': 'target/\nCargo.lock\n',
        'Cargo.toml': '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
        'src/lib.rs': lib,
      },
      { 'src/lib.rs': `pub mod used;\n${lib}`, 'src/used.rs': 'pub fn a() {}\n', 'src/orphan.rs': 'fn b() { c() }\n' },
      'src/orphan.rs',
    ));
});
