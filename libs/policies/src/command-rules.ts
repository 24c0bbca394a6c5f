import { type Command, DomainError, clip } from '@farhand/protocol';
import { posix } from 'node:path';
import { WILDCARD, type Word, plainCommands } from './plain-commands.js';
import { type Prefixes, type Rule, strictestOf } from './project-policy.entity.js';

const RULE_OF = { allow: 'auto', ask: 'ask', deny: 'deny' } as const satisfies Record<keyof Prefixes, Rule>;
const LISTS = ['allow', 'ask', 'deny'] as const;

/** These run other commands, or change what later ones mean. */
const INDIRECT = new Set(
  `sh bash dash zsh ksh fish busybox env sudo doas su xargs nohup nice timeout time watch setsid stdbuf flock
  eval exec command builtin source . alias trap hash enable export declare typeset coproc
  read let unset readonly local mapfile readarray compgen getopts
  if then elif else while until for select do case function`.split(/\s+/),
);

/** With this option, a builtin takes a variable's name, in which bash runs substitutions even if they were quoted. */
const NAMES_A_VARIABLE = new Map([
  ['test', /^-v/],
  ['printf', /^-v/],
  ['wait', /^-\w*p/],
]);

export interface Ruling {
  rule: Rule;
  /** What decided it, unless that was the rule for all commands. */
  by?: { prefix: string } | 'not_plain';
}

interface Prefix {
  prefix: string;
  words: string[];
  rule: Rule;
}

/** The rule of one policy for a command. Every command of a line is judged, and the strictest rule holds. */
export function ruleFor(command: Command, policy: { commands: Rule; prefixes: Prefixes }): Ruling {
  const prefixes = LISTS.flatMap((list) =>
    (policy.prefixes[list] ?? []).map((prefix) => ({ prefix, words: wordsOfPrefix(prefix), rule: RULE_OF[list] })),
  );
  const otherwise = { rule: policy.commands };
  if (prefixes.length === 0) return otherwise;
  const notPlain: Ruling = {
    rule: strictestOf([policy.commands, ...prefixes.map(({ rule }) => rule)]),
    by: 'not_plain',
  };
  const rulings = commandsOf(command)?.flatMap((words): Ruling[] => {
    if (mayNameAVariable(words)) return [notPlain];
    const matches = prefixes.filter((prefix) => fits(prefix, words));
    const deciding = matches.filter((prefix) => !matches.some((other) => isNarrower(other, prefix, words)));
    if (deciding.length === 0) return [isIndirect(words) ? notPlain : otherwise];
    return deciding.map(({ rule, prefix }) => ({ rule, by: { prefix } }));
  });
  return rulings ? (strictestRuling(rulings) ?? otherwise) : notPlain;
}

export function strictestRuling(rulings: Ruling[]): Ruling | undefined {
  const strictest = strictestOf(rulings.map(({ rule }) => rule));
  return rulings.find(({ rule }) => rule === strictest);
}

/** Rejects a prefix that is not the start of one plain command. */
export function wordsOfPrefix(prefix: string): string[] {
  const [words, ...others] = plainCommands(prefix) ?? [];
  if (others.length === 0 && words?.every((word) => word !== WILDCARD)) return words;
  throw new DomainError(
    'invalid_arguments',
    `${JSON.stringify(clip(prefix, 80))} is not the start of one plain command.`,
    'Give only its first words, such as git push: whatever follows them fits, with no wildcard.',
  );
}

function commandsOf(command: Command): Word[][] | undefined {
  if ('argv' in command) return [command.argv];
  if ('shell' in command) return plainCommands(command.shell);
  return command.language === 'sh' || command.language === 'bash' ? plainCommands(command.script) : undefined;
}

function isIndirect([program = WILDCARD]: Word[]): boolean {
  return program === WILDCARD || /^\w+\+?=/.test(program) || INDIRECT.has(nameOf(program));
}

function mayNameAVariable([program = WILDCARD, ...args]: Word[]): boolean {
  const option = program !== WILDCARD && NAMES_A_VARIABLE.get(program);
  return option ? args.some((word) => word === WILDCARD || option.test(word)) : false;
}

/** `git status` is an exception to `git`. A wildcard makes no exception, since it may become other words. */
function isNarrower(one: Prefix, other: Prefix, command: Word[]): boolean {
  return one.words.length > other.words.length && startsWith(one.words, other.words) && startsWith(command, one.words);
}

/** A prefix that allows must be spelt as it is. One that holds back also fits `/usr/bin/git -C web push`. */
function fits({ words: wanted, rule }: Prefix, words: Word[]): boolean {
  if (rule === 'auto') return startsWith(words, wanted);
  const [program = WILDCARD] = words;
  if (program === WILDCARD || nameOf(program) !== nameOf(wanted[0] ?? '')) return false;
  let found = 1;
  for (let at = 1; at < words.length && found < wanted.length; at++) {
    if (words[at] === WILDCARD) return true;
    if (words[at] === wanted[found]) found++;
    else if (![wanted[found], words[at], words[at - 1]].some(isOption)) return false;
  }
  return found === wanted.length;
}

function startsWith(words: Word[], start: string[]): boolean {
  return start.every((word, at) => word === words[at]);
}

function isOption(word: unknown): boolean {
  return typeof word === 'string' && /^[-+]/.test(word);
}

/** macOS finds a program under any letter case. */
function nameOf(program: string): string {
  return posix.basename(program).toLowerCase();
}
