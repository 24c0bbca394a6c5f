import { posix } from 'node:path';
import { isTestPath } from '../../files/test-paths.js';
import type { Place } from './adapter.js';
import { Makefile, type Rule, references, words } from './makefile.js';

/** A new test brings new parts of these kinds. */
export const ADDITIVE = /^the (test|step|prerequisite) /;

const SOURCE =
  /^[^-$][^=]*\.([chmosSad]|cc|hh|mm|[ch]pp|[ch]xx|cu|f90|so|zig|hs|ml|java|cs)$|^\$[({]\w+[)}][\w./-]*\.[cho](pp|c)?$/;
/** Libraries, search paths, and flags that change no behaviour. */
const HARMLESS_FLAG = /^(-(l|L|I|O|isystem|std=)\S*|-g\d?|-pthread|-pedantic|-fPIC|-MM?[DP]|\$[({]shell pkg-config.*)$/;
const WARNING_FLAG = /^-W(?![lpa],)/;
const COMPILER = /^(\$[({](CC|CXX|LD|COMPILE\.\w+|LINK\.\w+)[)}]|cc|c\+\+|gcc|g\+\+|clang(\+\+)?)$/;
const CHANGES_FILES = /(^|\/)(cp|mv|ln|rm|sed|touch|install|truncate|git|patch)$/;
const TEST_LIST =
  /^(?!.*(SKIP|EXCLU|FAIL|DISABLE|IGNORE|BROKEN|RUN_)).*(TESTS|SUITES|(TEST|CHECK)S?_?(BIN|PROG|PROGRAM|SRC|SOURCE|OBJ|OBJECT|FILE|NAME|TARGET|CASE|SCRIPT|EXE)S?)$/i;
/** Make uses these without being told to. */
const IMPLICIT_VARIABLES =
  'SHELL .SHELLFLAGS MAKEFLAGS GNUMAKEFLAGS .RECIPEPREFIX CC CXX CFLAGS CXXFLAGS CPPFLAGS'.split(' ');
const SPECIAL_TARGETS = ['.IGNORE', '.ONESHELL', '.DEFAULT'];

/** What decides what a goal does, without the lists of sources, libraries and versions that ordinary work changes. */
export async function makeDefinition(place: Place, goal: string, isTest: boolean): Promise<Record<string, unknown>> {
  const parts: Record<string, unknown> = {};
  const visited = new Set<string>();
  const calls: [Place, string][] = [[place, goal]];
  for (const [at, target] of calls) {
    const makefile = await Makefile.of(at);
    if (!makefile || visited.size === visited.add(`${at.dir} ${target}`).size) continue;
    const reader = new GoalReader(makefile, parts, isTest);
    await reader.read(target);
    calls.push(...reader.calls);
  }
  return parts;
}

/** A library's file is often named after its version. */
function unversioned(target: string): string {
  return target.replace(/[.-]\d+(\.\d+)+|(?<=\.so)\.\d+/g, '');
}

class GoalReader {
  /** The goals that its recipes give to another make. */
  readonly calls: [Place, string][] = [];
  private readonly used: Set<string>;

  constructor(
    private readonly makefile: Makefile,
    private readonly parts: Record<string, unknown>,
    private readonly isTest: boolean,
  ) {
    this.used = new Set([...IMPLICIT_VARIABLES, ...makefile.exported]);
  }

  async read(goal: string): Promise<void> {
    const { makefile, parts } = this;
    const targets = new Set([goal]);
    for (const target of targets) {
      const rules = makefile.rulesFor(target);
      const kept = await this.recipes(rules, unversioned(target), SOURCE.test(target));
      const label = `${unversioned(target)} in ${makefile.path}`;
      if (target === goal || (SOURCE.test(target) && kept.length > 0)) parts[`the recipe of ${label}`] = kept;
      else if (
        SOURCE.test(target) ? await this.holdsTests(target) : rules.length > 0 || !(await this.isOrdinaryFile(target))
      )
        parts[`the prerequisite ${label}`] = { kept, hasRecipe: rules.some(({ recipe }) => recipe.length > 0) };
      for (const { prerequisites } of rules.filter((rule) => !rule.prerequisites.match(/^[^$]*=/))) {
        this.use(prerequisites);
        for (const word of words(makefile.expand(prerequisites))) if (!/^\|$|%|:$/.test(word)) targets.add(word);
      }
    }
    for (const rule of makefile.rules) {
      const isPattern = /%|^\.\w+\.\w+$/.test(rule.targets) && !targets.has(rule.targets);
      if (SPECIAL_TARGETS.includes(rule.targets))
        parts[`${rule.targets} in ${makefile.path}`] = rule.prerequisites.trim();
      else if (isPattern) {
        const label = `${rule.targets}: ${rule.prerequisites.trim().split(/\s/)[0] ?? ''}`;
        const kept = await this.recipes([rule], label, true);
        if (kept.length > 0) parts[`the rule ${label} in ${makefile.path}`] = kept;
      }
    }
    for (const name of this.used) await this.variable(name);
  }

  /** Notes each plain step as a part of its own, and returns the rest. A rule for objects has no steps. */
  private async recipes(rules: Rule[], target: string, isForObjects: boolean): Promise<string[]> {
    const kept: string[] = [];
    const steps: Record<string, string[]> = {};
    const step = (name: string, value: string): void =>
      void (steps[`the step ${name} of ${target} in ${this.makefile.path}`] ??= []).push(value);
    for (const { recipe, conditions, prerequisites } of rules) {
      this.use([...recipe, ...conditions].join('\n'));
      const settings = /^[^$]*=/.test(prerequisites) ? await this.essentials(prerequisites) : [];
      kept.push(...conditions, ...(settings.length > 2 ? [settings.join(' ')] : []));
      for (const line of recipe.map((text) => text.replace(/^[@+\s]+/, ''))) {
        await this.follow(line);
        const isPlain = !/[;|`]|(?<!&)&(?!&)|^-|\b(cd|export|set)\b/.test(line);
        for (const command of isPlain ? line.split('&&') : [line]) {
          const [program = '', ...rest] = await this.essentials(command);
          const text = [program, ...rest].join(' ');
          const isRun =
            /^(\.\/|[\w$][^=]*\/)/.test(program) || rest.some((word) => /^[\w./-]+$/.test(word) && isTestPath(word));
          if (isPlain && /^(mkdir|echo|printf)$/.test(program) && !text.includes('>')) continue;
          const compiles = isPlain && COMPILER.test(program);
          // An object's own rule comes and goes with its source, and only its flags matter.
          if (isForObjects && compiles && rest.every((word) => /^(-[co]$|\$)/.test(word))) continue;
          if (isForObjects || !isPlain || text.includes('>')) kept.push(text);
          else if (compiles) step(`that builds ${/ -o ?(\S+)/.exec(text)?.[1] ?? 'it'}`, text);
          else if (isRun && !CHANGES_FILES.test(program)) step(text, text);
          else kept.push(text);
        }
      }
    }
    for (const [name, values] of Object.entries(steps)) this.parts[name] = [...new Set(values)];
    return kept;
  }

  private async variable(name: string): Promise<void> {
    const { makefile, parts } = this;
    if (/VERSION|MAJOR|MINOR|PATCH/i.test(name)) return;
    const kept: string[] = [];
    for (const { operator, value, conditions } of makefile.variables.get(name) ?? []) {
      this.use([value, ...conditions].join('\n'));
      await this.follow(value);
      const essentials = await this.essentials(value);
      const isList = TEST_LIST.test(name) && !essentials.some((word) => word.startsWith('-'));
      if (isList) for (const word of essentials) parts[`the test ${word} in ${name} of ${makefile.path}`] = conditions;
      // Such an assignment empties what came before it.
      const resets = /^:*=$/.test(operator) && makefile.variables.get(name)?.[0]?.value !== value;
      if (resets || (!isList && essentials.length > 0))
        kept.push([...conditions, operator, ...(isList ? [] : essentials)].join(' '));
    }
    if (kept.length > 0) parts[`${name} in ${makefile.path}`] = kept;
  }

  /** The words that are neither sources nor harmless flags. A source that holds tests becomes a part. */
  private async essentials(text: string): Promise<string[]> {
    const kept: string[] = [];
    for (const word of words(text)) {
      if (HARMLESS_FLAG.test(word) || (this.isTest && WARNING_FLAG.test(word))) continue;
      if (!SOURCE.test(word)) kept.push(word.replace(/(?<=VERSION\w*=)\S+/, ''));
      else if (await this.holdsTests(word)) this.parts[`the test ${word} in ${this.makefile.path}`] = true;
    }
    return kept;
  }

  private async holdsTests(word: string): Promise<boolean> {
    const file = this.makefile.expand(word);
    if (/\.(h|hh|hpp|hxx)$/.test(file)) return false;
    return isTestPath(file) || /\bmain\s*\(/.test((await this.textOf(file)) ?? '');
  }

  private async isOrdinaryFile(target: string): Promise<boolean> {
    return (await this.textOf(target)) !== undefined && !isTestPath(target);
  }

  /** Finds the other makes and the runner scripts that a command starts. */
  private async follow(command: string): Promise<void> {
    const { place } = this.makefile;
    for (const [, entered = '.', line = ''] of command.matchAll(
      /(?:cd +(\S+) *(?:&&|;) *)?(?:\$[({]MAKE[)}]|\bmake)\s([^;&|]*)/g,
    )) {
      const [, folder = '.'] = /-C *(\S+)/.exec(line) ?? [];
      const dir = posix.join(place.dir, this.makefile.expand(posix.join(entered, folder))).replace(/\/$/, '');
      const goals = words(line.replace(/-C *\S+/, '')).filter((word) => !/^-|=/.test(word));
      if (/^\.\.|\$/.test(dir)) continue;
      const first = (await Makefile.of({ ...place, dir }))?.rules.find(({ targets }) => !/^\.|%/.test(targets));
      for (const goal of goals.length > 0 ? goals : words(first?.targets ?? ''))
        this.calls.push([{ ...place, dir }, goal]);
    }
    for (const word of words(this.makefile.expand(command))) {
      if (!/(test|check|lint|run|\bci\b)[^/]*$/i.test(word) || SOURCE.test(word) || isTestPath(word)) continue;
      const text = await this.textOf(word);
      if (text !== undefined && (text.startsWith('#!') || /\.(sh|py|pl|rb|bash)$/.test(word)))
        this.parts[`the step ${posix.join(place.dir, word)}`] = text
          .split('\n')
          .filter((one) => !/^\s*(#(?!!)|$)/.test(one));
    }
  }

  private async textOf(file: string): Promise<string | undefined> {
    const { source, dir } = this.makefile.place;
    const path = posix.join(dir, file);
    return /^[\w.][\w./+-]*$/.test(file) && !path.startsWith('..') ? source.text(path) : undefined;
  }

  private use(text: string): void {
    for (const name of references(text)) this.used.add(name);
    for (const [, name = ''] of text.matchAll(/\bifn?def +([\w.-]+)/g)) this.used.add(name);
  }
}
