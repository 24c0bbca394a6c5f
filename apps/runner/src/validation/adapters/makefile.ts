import { posix } from 'node:path';
import type { Place } from './adapter.js';

/** In the order in which make looks for them. */
export const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];

const ASSIGNMENT = /^(?:(?:export|override|private)\s+)*([^\s:#=+?!]+)\s*(:{0,3}=|[+?!]=)\s*(.*)$/;
const REFERENCE = /\$[({]([\w.-]+)(?=[)}:])/g;
const MAX_EXPANSIONS = 8;
const MAX_EXPANDED_LENGTH = 100_000;

export interface Rule {
  targets: string;
  prerequisites: string;
  recipe: string[];
  /** The conditionals around it. */
  conditions: string[];
}

export interface Assignment {
  operator: string;
  value: string;
  conditions: string[];
}

/** A Makefile's text with what it includes, as far as that can be read without running anything. */
export class Makefile {
  readonly rules: Rule[] = [];
  readonly variables = new Map<string, Assignment[]>();
  readonly exported = new Set<string>();
  readonly texts = new Map<string, string>();
  private readonly byTarget = new Map<string, Rule[]>();

  private constructor(
    readonly place: Place,
    readonly path: string,
  ) {}

  static of(place: Place): Promise<Makefile | undefined> {
    const { source, dir } = place;
    return source.once(`makefile ${dir}`, async () => {
      // A disk that ignores case answers to every spelling.
      const present = Object.keys(await source.contents(dir, MAKEFILES));
      const listed = present.length > 1 ? await source.pathsUnder(dir) : [];
      const path = present.find((one) => listed.includes(one)) ?? present[0];
      if (path === undefined) return undefined;
      const makefile = new Makefile(place, path);
      await makefile.read(path, []);
      for (const rule of makefile.rules) {
        for (const target of new Set(words(makefile.expand(rule.targets))))
          makefile.byTarget.set(target, [...makefile.rulesFor(target), rule]);
      }
      return makefile;
    });
  }

  rulesFor(target: string): Rule[] {
    return this.byTarget.get(target) ?? [];
  }

  /** Fills in plain variables, with every value that each is given. Functions stay as they are. */
  expand(text: string): string {
    let expanded = text;
    for (let round = 0; round < MAX_EXPANSIONS && expanded.length < MAX_EXPANDED_LENGTH; round++) {
      const before = expanded;
      expanded = before.replace(/\$[({]([\w.-]+)[)}]/g, (whole, name: string) => {
        const values = this.variables.get(name)?.map(({ value }) => value.replaceAll(whole, ''));
        return values?.join(' ') ?? whole;
      });
      if (expanded === before) break;
    }
    return expanded;
  }

  private async read(path: string, outer: string[]): Promise<void> {
    const text = this.texts.has(path) ? undefined : await this.place.source.text(path);
    if (text === undefined) return;
    this.texts.set(path, text);
    const conditions = [...outer];
    let rule: Rule | undefined;
    let defined: Assignment | undefined;
    for (const raw of text.replace(/\\\n[ \t]*/g, ' ').split('\n')) {
      const line = raw.replace(/(?<!\\)#.*/, '').trim();
      if (defined) {
        if (line === 'endef') defined = undefined;
        else defined.value += `${raw.trim()}\n`;
      } else if (rule && raw.startsWith('\t')) {
        const own = conditions.slice(rule.conditions.length).map((condition) => `${condition}; `);
        if (!/^[\s@-]*(#|$)/.test(raw)) rule.recipe.push(own.join('') + raw.trim());
      } else if (/^if(n?eq|n?def)\b/.test(line)) conditions.push(line);
      else if (/^else\b/.test(line)) conditions.push(`${conditions.pop() ?? ''} ${line}`);
      else if (line === 'endif') conditions.pop();
      else if (line) {
        const [, name] = /^(?:(?:export|override) +)*define +([^\s=:+]+)/.exec(line) ?? [];
        if (name) defined = this.assign(name, { operator: 'define', value: '', conditions: [...conditions] });
        rule = name ? undefined : await this.statement(line, [...conditions]);
      }
    }
  }

  private async statement(line: string, conditions: string[]): Promise<Rule | undefined> {
    const [, name, operator = '', value = ''] = ASSIGNMENT.exec(line) ?? [];
    const [, included] = /^[-s]?include\s+(.*)/.exec(line) ?? [];
    if (/^export\s/.test(line)) for (const one of name ? [name] : words(line).slice(1)) this.exported.add(one);
    if (name) this.assign(name, { operator, value, conditions });
    else if (included) {
      for (const file of words(this.expand(included))) {
        const path = posix.join(this.place.dir, file);
        if (!/^(\/|\.\.\/)|\$/.test(path) && !file.startsWith('/')) await this.read(path, conditions);
      }
    } else {
      const colon = masked(line).indexOf(':');
      if (colon === -1) return undefined;
      const [prerequisites = '', ...recipe] = line.slice(colon).replace(/^:+/, '').split(';');
      const inline = recipe.join(';').trim();
      const rule = { targets: line.slice(0, colon).trim(), prerequisites, recipe: inline ? [inline] : [], conditions };
      this.rules.push(rule);
      return rule;
    }
    return undefined;
  }

  private assign(name: string, assignment: Assignment): Assignment {
    this.variables.set(name, [...(this.variables.get(name) ?? []), assignment]);
    return assignment;
  }
}

export function references(text: string): string[] {
  const called = text.matchAll(/\$[({]call +([\w.-]+)/g);
  return [...text.matchAll(REFERENCE), ...called].map(([, name = '']) => name);
}

/** A call such as `$(wildcard a b)` is one word. */
export function words(text: string): string[] {
  return Array.from(masked(text).matchAll(/\S+/g), ({ index, 0: word }) => text.slice(index, index + word.length));
}

/** The text with all that is inside `$(…)` blanked out. */
function masked(text: string): string {
  let depth = 0;
  return text.replace(/[^]/g, (character, at: number) => {
    if ('({'.includes(character) && (depth > 0 || text[at - 1] === '$')) depth++;
    else if (')}'.includes(character) && depth > 0) depth--;
    return depth > 0 ? '_' : character;
  });
}
