import { posix } from 'node:path';
import { isTestPath } from '../../files/test-paths.js';
import type { Command } from './cmake-lists.js';

/** A new test brings new parts of this kind. */
export const ADDITIVE = /^the tests? /;
export const ADDS_TESTS = /^(add_test|\w+_discover_tests|gtest_add_tests)$/;

const SOURCE = /\.([chm]|cc|hh|mm|[ch]pp|[ch]xx|cu)$/;
/** These switch off assertions, or decide how every test is started. */
const WEAKENING =
  /NDEBUG|^CMAKE_(BUILD_TYPE|CROSSCOMPILING_EMULATOR|TEST_LAUNCHER)$|^CTEST_CUSTOM_\w*(IGNORE|PRE_TEST)|CTestCustom|CTestTestfile|^TEST_INCLUDE_FILES?$/;
const HARMLESS_PROPERTY = /^(TIMEOUT|LABELS|COST|PROCESSORS|RUN_SERIAL|RESOURCE_LOCK)$/;
const PROPERTY = /^[A-Z_]+$/;
const BOOLEAN = /^(TRUE|FALSE|ON|OFF|YES|NO)$/;

/** What decides which tests there are and how they are judged. Sources, libraries and versions are left out. */
export function cmakeDefinition(commands: Command[]): Record<string, unknown> {
  const parts: Record<string, string[]> = {};
  const adders = testAdders(commands);
  const addsTests = ({ name }: Command): boolean => ADDS_TESTS.test(name) || adders.has(name);
  const testFiles = [...new Set(commands.filter(addsTests).map(({ path }) => path))];
  const variables = new Variables(commands);
  const note = (label: string, command: Command): void => {
    (parts[label] ??= []).push(textOf(command), ...variables.deciding(command));
  };

  const labels = new Map<string, string>();
  for (const command of commands.filter(addsTests)) {
    const { args, path } = command;
    const name = (args[0] === 'NAME' || args[0] === 'TARGET' ? args[1] : args[0]) ?? '';
    labels.set(name, `the test ${name} in ${path}`);
    note(`the test ${name} in ${path}`, command);
    for (const [item, conditions] of variables.loopedOver(command))
      parts[`the test ${item} of a list in ${path}`] = conditions;
  }
  for (const command of commands) {
    const { name, args, path, blocks } = command;
    if (name === 'set_tests_properties' || (name === 'set_property' && args[0] === 'TEST')) {
      const at = args.findIndex((word) => /^PROPERT(Y|IES)$/.test(word));
      const properties = withoutHarmless(args.slice(at + 1));
      const tests = args.slice(name === 'set_property' ? 1 : 0, at).filter((word) => word !== 'APPEND');
      // A new test may come with properties, so they belong to its part.
      for (const test of properties.length > 0 ? tests : [])
        note(labels.get(test) ?? `the properties of ${test} in ${path}`, { ...command, args: properties });
    } else if (name === 'enable_testing' || (name === 'include' && args[0] === 'CTest')) {
      note(`the tests that ${path} enables`, command);
    } else if ((name === 'add_subdirectory' || name === 'include') && leadsTo(command, testFiles)) {
      note(`the tests under ${args[0] ?? ''} in ${path}`, command);
    } else if (
      name === 'return' &&
      !blocks.some((block) => block.name === 'function') &&
      testFiles.some((file) => file.startsWith(path.replace(/CMakeLists\.txt$/, '')))
    ) {
      note(`return() in ${path}`, command);
    } else if (args.some((word) => WEAKENING.test(word)) && name !== 'message') {
      note(`the build settings in ${path}`, { ...command, args: args.filter((word) => !/^-W/.test(word)) });
    }
    if (/^(function|macro)$/.test(name) && /^(add_test|enable_testing|add_subdirectory)$/i.test(args[0] ?? ''))
      note(`the macro ${args[0] ?? ''} in ${path}`, command);
    const sources = args.filter((word) => SOURCE.test(word) && !/\.h\w*$/.test(word));
    const tests = sources.filter((file) => isTestPath(posix.join(posix.dirname(path), file)));
    if (name !== 'list' || !/^(REMOVE_ITEM|REMOVE_AT|FILTER|POP_)/.test(args[0] ?? ''))
      for (const file of tests) parts[`the test source ${file} in ${path}`] = [];
    else if (tests.length > 0 || /test/i.test(`${path} ${args[1] ?? ''}`))
      (parts[`what ${path} takes out of ${args[1] ?? ''}`] ??= []).push(args.join(' '));
  }
  return parts;
}

/** The project's own functions and macros that add tests, directly or not. */
function testAdders(commands: Command[]): Set<string> {
  const adders = new Set<string>();
  for (let known = -1; known < adders.size;) {
    known = adders.size;
    for (const { name, blocks } of commands) {
      const owner = blocks.find((block) => block.name === 'function' || block.name === 'macro')?.args[0];
      if (owner && (ADDS_TESTS.test(name) || adders.has(name))) adders.add(owner.toLowerCase());
    }
  }
  return adders;
}

function leadsTo({ name, args: [target = ''], path }: Command, files: string[]): boolean {
  const rest = target.replace(/^\$\{\w+\}\//, '');
  if (name === 'include')
    return files.some((file) => posix.basename(file, '.cmake') === posix.basename(rest, '.cmake'));
  return files.some((file) => file.startsWith(posix.join(posix.dirname(path), rest, '/')));
}

function withoutHarmless(properties: string[]): string[] {
  let isHarmless = false;
  return properties.filter((word) => {
    if (PROPERTY.test(word) && !BOOLEAN.test(word)) isHarmless = HARMLESS_PROPERTY.test(word);
    return !isHarmless;
  });
}

/** A loop's items are parts of their own. */
function textOf({ name, args, blocks }: Command): string {
  const around = blocks.map(
    (block) => `${block.name}(${(block.name === 'foreach' ? block.args.slice(0, 1) : block.args).join(' ')})`,
  );
  const own = ADDS_TESTS.test(name) ? args : args.filter((word) => !SOURCE.test(word));
  return [...around, `${name}(${own.join(' ')})`].join(' ');
}

class Variables {
  private readonly setting = new Map<string, Command[]>();

  constructor(commands: Command[]) {
    for (const command of commands) {
      const { name, args } = command;
      const variable = /^(list|file)$/.test(name)
        ? args[1]
        : /^(set|unset|option|cmake_dependent_option)$/.test(name) && args[0];
      if (variable && !/VERSION/.test(variable))
        this.setting.set(variable, [...(this.setting.get(variable) ?? []), command]);
    }
  }

  /** The settings of the variables that a command and its conditions read. */
  deciding({ args, blocks, path }: Command): string[] {
    const conditions = blocks.filter(({ name }) => name === 'if').flatMap((block) => block.args);
    const names = new Set([...conditions, ...namesIn([...args, ...conditions])]);
    const settings: string[] = [];
    for (const name of names) {
      for (const command of this.visible(name, path)) {
        // An option's second argument is its help text.
        const own = command.name.endsWith('option') ? command.args.toSpliced(1, 1) : command.args;
        settings.push(textOf({ ...command, args: own }));
        for (const next of namesIn(own)) names.add(next);
      }
    }
    return settings;
  }

  /** The items of the loops around a command, each with the conditions under which it is listed. */
  loopedOver({ blocks, path }: Command): [string, string[]][] {
    const heads = blocks.filter(({ name }) => name === 'foreach').flatMap(({ args }) => args.slice(1));
    const items = heads.map((word): [string, string[]] => [word, []]);
    for (const name of new Set([...heads, ...namesIn(heads)])) {
      const commands = this.visible(name, path);
      const listing = commands.filter(
        ({ name: verb, args }) => verb === 'set' || /^(APPEND|GLOB\w*)$/.test(args[0] ?? ''),
      );
      // Whatever removes items, or sets the list anew, bears on each of them.
      const others = commands.filter((one, at) => !listing.includes(one) || (one.name === 'set' && at > 0)).map(textOf);
      for (const command of listing) {
        const conditions = [textOf({ ...command, name: '', args: [] }), ...others];
        items.push(
          ...command.args.slice(command.name === 'set' ? 1 : 2).map((word): [string, string[]] => [word, conditions]),
        );
      }
    }
    return items;
  }

  /** A variable that is set in another branch of the tree is another variable. */
  private visible(name: string, from: string): Command[] {
    return (this.setting.get(name) ?? []).filter(
      ({ path }) => from.startsWith(path.replace(/CMakeLists\.txt$/, '')) || path.endsWith('.cmake'),
    );
  }
}

function namesIn(args: string[]): string[] {
  return args.flatMap((word) => word.match(/(?<=\$\{)\w+(?=\})/g) ?? []);
}
