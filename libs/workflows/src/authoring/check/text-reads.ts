import { CST, Lexer } from 'yaml';
import { rootOf } from '../../conditions/expression.js';
import { placeholdersOf } from '../../conditions/templates.js';
import type { Site } from '../../definitions/problems.js';
import type { Corpus } from './corpus.js';

interface TextRead extends Site {
  path: string;
  /** The same file introduces it, as `{$name}`. */
  isLocal: boolean;
}

/** Each `{path}` in a workflow, an activity or a technique. Those in fenced code are a template's blanks. */
export function textReads({ library, heads, activities, unlisted, outline }: Corpus): TextRead[] {
  const inYaml = [
    ...heads.map(({ yaml }) => yaml),
    ...[...activities, ...unlisted].map(({ activity }) => activity.site),
  ];
  return [...new Set([...inYaml.map(({ file }) => file), ...library.techniques.allFiles()])].flatMap((file) => {
    const lines = file.endsWith('.md') ? outline(file).unfenced() : withoutComments(library.files.get(file) ?? '');
    const locals = new Set([...lines.join('\n').matchAll(/\{\$(\w+)\}/g)].map(([, name]) => name));
    return lines.flatMap((text, line) =>
      placeholdersOf(text).map((path) => ({ file, line: line + 1, path, isLocal: locals.has(rootOf(path)) })),
    );
  });
}

/** A comment is never delivered, so it reads nothing. */
function withoutComments(yaml: string): string[] {
  return [...new Lexer().lex(yaml)]
    .filter((token, at, tokens) => !token.startsWith('#') || tokens[at - 1] === CST.SCALAR)
    .join('')
    .split('\n');
}
