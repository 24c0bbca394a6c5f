import { posix } from 'node:path';
import { C_FILE } from '../../files/file-kinds.js';
import { upwards } from '../source.js';
import { type Adapter, type Place, unsupported } from './adapter.js';
import { ADDITIVE, ADDS_TESTS, cmakeDefinition } from './cmake-definition.js';
import { type Command, commandsOf } from './cmake-lists.js';

const LISTS = 'CMakeLists.txt';
/** Many projects build their tests only when such an option is on. */
const TEST_OPTION = /^(\w+_)?(BUILD|ENABLE|WITH)_?(UNIT_?)?TEST(S|ING)?$|^(?!NO_|SKIP_|DISABLE_)[a-z\d]+_TESTS?$/i;
const REACHES_OUT = /^(find_|pkg_|fetchcontent_|externalproject_|cpm)|^(enable_language|include|add_subdirectory)$/;

export const cmake: Adapter = {
  name: 'cmake',
  manifests: [LISTS],
  sources: C_FILE,
  shared: [],
  additive: ADDITIVE,

  async isPackage({ source, dir }) {
    if (!/^\s*project\s*\(/im.test((await source.text(dir, LISTS)) ?? '')) return false;
    const above = await Promise.all(
      upwards(dir)
        .slice(1)
        .map((folder) => source.hasAny(folder, [LISTS])),
    );
    return !above.includes(true);
  },

  packageName: async (place) =>
    (await commandsOf(place)).find(({ name, path }) => name === 'project' && path === topOf(place))?.args[0],
  memberGlobs: () => Promise.resolve([]),

  async has(place, action) {
    if (action !== 'test') return action === 'check';
    return (await commandsOf(place)).some(({ name }) => ADDS_TESTS.test(name) || name === 'enable_testing');
  },

  // The tests build everything anyway.
  isChosen: (_, action) => Promise.resolve(action === 'test'),

  definition: async (place, action) => (action === 'test' ? cmakeDefinition(await commandsOf(place)) : {}),

  async invocation(step) {
    const { action, filter } = step.request;
    if (action !== 'test' && action !== 'check')
      throw unsupported(`CMake has no ${action} of its own.`, 'Declare the check in .farhand/checks.toml.');
    if (step.targets.length > 0) throw unsupported('CTest cannot select tests by file.', 'Use a filter instead.');
    const commands = await commandsOf(step);
    const enabled = commands
      .flatMap(({ name, path, args }) => (name === 'option' && path === topOf(step) ? args.slice(0, 1) : []))
      .filter((option) => TEST_OPTION.test(option) || addsTestedPart(option, commands))
      .map((option) => `-D${option}=ON`);
    return {
      format: 'cmake',
      command: action === 'test' ? 'cmake --build && ctest' : 'cmake --build',
      argv: ['cmake', '-S', '.', '--no-warn-unused-cli', '-DFETCHCONTENT_FULLY_DISCONNECTED=ON', ...enabled],
      env: { MAKEFLAGS: '', GNUMAKEFLAGS: '' },
      selection: { filter },
    };
  },
};

/** Whether the option adds a library with tests of its own, and needs nothing from outside. */
function addsTestedPart(option: string, commands: Command[]): boolean {
  const names = commands
    .filter(({ blocks }) => blocks.some(({ name, args }) => name === 'if' && args.join() === option))
    .map(({ name }) => name);
  return (
    names.includes('add_library') &&
    names.some((name) => ADDS_TESTS.test(name)) &&
    !names.some((name) => REACHES_OUT.test(name))
  );
}

function topOf({ dir }: Place): string {
  return posix.join(dir, LISTS);
}
