import bash from 'highlight.js/lib/languages/bash';
import cpp from 'highlight.js/lib/languages/cpp';
import csharp from 'highlight.js/lib/languages/csharp';
import css from 'highlight.js/lib/languages/css';
import go from 'highlight.js/lib/languages/go';
import ini from 'highlight.js/lib/languages/ini';
import java from 'highlight.js/lib/languages/java';
import json from 'highlight.js/lib/languages/json';
import kotlin from 'highlight.js/lib/languages/kotlin';
import markdown from 'highlight.js/lib/languages/markdown';
import php from 'highlight.js/lib/languages/php';
import python from 'highlight.js/lib/languages/python';
import ruby from 'highlight.js/lib/languages/ruby';
import rust from 'highlight.js/lib/languages/rust';
import sql from 'highlight.js/lib/languages/sql';
import typescript from 'highlight.js/lib/languages/typescript';
import xml from 'highlight.js/lib/languages/xml';
import yaml from 'highlight.js/lib/languages/yaml';
import { createLowlight } from 'lowlight';

/** Beyond these a grammar can take long enough to freeze the page. */
const MAX_CHARACTERS = 100_000;
const MAX_LINE_LENGTH = 1000;

const lowlight = createLowlight({
  bash,
  cpp,
  csharp,
  css,
  go,
  ini,
  java,
  json,
  kotlin,
  markdown,
  php,
  python,
  ruby,
  rust,
  sql,
  typescript,
  xml,
  yaml,
});
lowlight.registerAlias({ typescript: ['js', 'jsx', 'mjs', 'cjs'], cpp: ['c', 'h'], xml: ['htm', 'vue', 'svelte'] });

export interface Token {
  text: string;
  class?: string;
}

type Node = ReturnType<typeof lowlight.highlight>['children'][number];

/** Each line's tokens. The lines are read as one text, since a comment or a string may span them. */
export function highlight(path: string, lines: string[]): Token[][] {
  const language = path.slice(path.lastIndexOf('.') + 1).toLowerCase();
  const text = lines.join('\n');
  if (
    !lowlight.registered(language) ||
    text.length > MAX_CHARACTERS ||
    lines.some(({ length }) => length > MAX_LINE_LENGTH)
  )
    return lines.map((line) => [{ text: line }]);
  const tokens: Token[][] = [[]];
  const visit = (node: Node, style?: string): void => {
    if (node.type === 'element')
      for (const child of node.children) visit(child, [node.properties.className].flat().join(' '));
    if (node.type !== 'text') return;
    for (const [at, part] of node.value.split('\n').entries()) {
      if (at > 0) tokens.push([]);
      tokens.at(-1)?.push({ text: part, class: style });
    }
  };
  for (const node of lowlight.highlight(language, text).children) visit(node);
  return tokens;
}
