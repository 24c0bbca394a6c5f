import { DomainError } from '@farhand/protocol';
import picomatch from 'picomatch';

// Matching backtracks once for each wildcard, on the runner's only thread.
const MAX_WILDCARDS = 6;
const PLAIN_NAME = /(^|\/)[^/*?]+$/;

/**
 * A query's globs, in gitignore style with braces: one without a slash matches a name at any depth.
 *
 * ripgrep lets an including `--glob` override the ignore files, so includes are judged here, on the paths it
 * reports. A file type, which ranks below the ignore files, spares it from opening most of the others.
 */
export class Globs {
  readonly excludeFlags: string[];
  readonly includeFlags: string[];
  readonly narrows: boolean;
  private readonly included: picomatch.Matcher;

  constructor(include: string[], exclude: string[], ignoreCase = false) {
    const isNegated = (glob: string): boolean => glob.startsWith('!');
    const wanted = include.filter((glob) => !isNegated(glob)).map(tidy);
    const unwanted = [...exclude, ...include.filter(isNegated)].map((glob) => tidy(glob.replace(/^!/, '')));
    this.narrows = wanted.length > 0;
    this.excludeFlags = unwanted.flatMap(spellings).map((glob) => `--${ignoreCase ? 'iglob' : 'glob'}=!${glob}`);
    this.includeFlags = ignoreCase ? [] : typeFlags(wanted);
    this.included = picomatch(wanted.flatMap(withContents).map(fromRoot), {
      dot: true,
      nocase: ignoreCase,
      noextglob: true,
      nonegate: true,
      posix: true,
    });
  }

  includes(path: string): boolean {
    return !this.narrows || this.included(path.normalize());
  }
}

function tidy(given: string): string {
  const glob = given.trim().normalize().replace(/^\.\//, '/');
  const refuse = (problem: string): never => {
    throw new DomainError('invalid_glob', `The glob ${JSON.stringify(given)} ${problem}.`, 'Use one like src/**/*.ts.');
  };
  if (/^\/?$|\0/.test(glob)) refuse('is empty or holds a NUL');
  if (glob.split(/\*+/).length - 1 > MAX_WILDCARDS) refuse(`has more than ${MAX_WILDCARDS} wildcards`);
  return glob;
}

/** A name without a wildcard may be a folder's, and then stands for all that it holds, as it does when excluded. */
function withContents(glob: string): string[] {
  return PLAIN_NAME.test(glob) ? [glob, `${glob}/`] : [glob];
}

function fromRoot(glob: string): string {
  const anchored = /\/./.test(glob) ? glob.replace(/^\//, '') : `**/${glob}`;
  // To picomatch these are regex syntax, but they are common in the folder names of web frameworks.
  return anchored.replace(/\/$/, '/**').replace(/\\.|[()|+]/g, (text) => (text.length > 1 ? text : `\\${text}`));
}

function typeFlags(globs: string[]): string[] {
  const names = globs.map((glob) => glob.slice(glob.lastIndexOf('/') + 1));
  const fitsNoType = (glob: string): boolean => PLAIN_NAME.test(glob) || /\{[^}]*\/|:|\*\*[^/]*$|\/$/.test(glob);
  if (globs.length === 0 || globs.some(fitsNoType)) return [];
  return [...names.flatMap(spellings).map((name) => `--type-add=wanted:${name}`), '--type=wanted'];
}

/** Makes ripgrep match as picomatch does here: in either Unicode form, and with `[id]` as a class or as it stands. */
function spellings(glob: string): string[] {
  const literal = glob.replace(/\\.|[[\]]/g, (text) => (text.length > 1 ? text : `\\${text}`));
  return [...new Set([glob, literal].flatMap((spelling) => [spelling, spelling.normalize('NFD')]))];
}
