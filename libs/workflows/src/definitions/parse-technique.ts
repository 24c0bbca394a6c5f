import { z } from 'zod';
import { type ProtocolBlock, type TechniqueInput, TechniqueOutput } from '../format/technique.schema.js';
import { Markdown, type Section } from './markdown.js';
import type { Technique } from './model.js';
import { DefinitionError, type Problem } from './problems.js';
import { withResourceRefs, withTechniqueNames } from './resource-links.js';
import { YamlFile } from './yaml-file.js';

const CONTRACT = 'TECHNIQUE';
const FrontMatter = z.object({ metadata: z.object({ version: z.union([z.string().min(1), z.number()], 'required') }) });

/** `file` is `<workflow>/techniques/…`. */
export function parseTechnique(file: string, text: string): Technique {
  const markdown = new Markdown(withTechniqueNames(withResourceRefs(text, file), file));
  const problems: Problem[] = [];
  const complain = (line: number, detail: string): number => problems.push({ file, line: line + 1, detail });
  if (markdown.frontMatter === undefined)
    throw new DefinitionError([{ file, line: 1, detail: 'it needs front matter that gives metadata.version' }]);
  const { metadata } = new YamlFile(file, markdown.frontMatter, 2).read(FrontMatter);

  const parts = markdown.within(markdown.body, 2);
  const part = (name: string): Section[] => parts.filter(({ title }) => title.toLowerCase() === name);
  const entriesOf = (name: string): Section[] => part(name).flatMap((section) => markdown.within(section, 3));
  for (const { title, start } of [...part('input'), ...part('output')]) complain(start, `write "## ${title}s"`);
  const capability = part('capability').map((section) => markdown.under(section))[0] ?? '';
  if (!capability) complain(markdown.body.start, 'it needs a "## Capability" section with some text');

  const lines = new Map<string, number>();
  const entries = (name: string, fields: string[]): TechniqueInput[] =>
    entriesOf(name).map((section) => {
      const entry = readEntry(markdown, section, fields);
      lines.set(`${name}.${entry.id}`, section.start + 1);
      const issues = name === 'outputs' ? TechniqueOutput.safeParse(entry).error?.issues : [];
      for (const { message } of issues ?? []) complain(section.start, `${entry.id}: ${message}`);
      return entry;
    });

  const [home = '', , ...segments] = file.replace(/\.md$/, '').split('/');
  const path = segments.filter((segment) => segment !== CONTRACT);
  const technique: Technique = {
    id: [home, ...(path.length > 0 ? path : [CONTRACT])].join('::'),
    ...{ home, path, file, lines, capability },
    version: String(metadata.version),
    inputs: entries('inputs', ['default']),
    outputs: entries('outputs', ['artifact', 'audience']),
    protocol: part('protocol').flatMap((section) => readProtocol(markdown, section)),
    rules: Object.fromEntries(entriesOf('rules').map((section) => [section.title, markdown.under(section)])),
  };
  if (problems.length > 0) throw new DefinitionError(problems);
  return technique;
}

/** Its H4s are components, except those named in `fields`. */
function readEntry(markdown: Markdown, section: Section, fields: string[]): TechniqueInput {
  const inner = markdown.within(section, 4);
  const isField = ({ title }: Section): boolean => fields.includes(title.toLowerCase());
  const components = inner.filter((part) => !isField(part)).map((part) => [part.title, markdown.under(part)] as const);
  return {
    id: withoutBackticks(section.title),
    description: markdown.under(section, inner[0]?.start) || undefined,
    components: components.length > 0 ? Object.fromEntries(components) : undefined,
    ...Object.fromEntries(
      inner.filter(isField).map((part) => [part.title.toLowerCase(), withoutBackticks(markdown.under(part))]),
    ),
  };
}

function readProtocol(markdown: Markdown, section: Section): ProtocolBlock[] {
  const blocks = markdown.within(section, 3);
  const lead = markdown.items({ start: section.start + 1, end: blocks[0]?.start ?? section.end });
  return [
    ...(lead.length > 0 ? [{ steps: lead }] : []),
    ...blocks.map(({ title, start, end }) => ({
      title: title.replace(/^\d+[.)]\s*/, ''),
      steps: markdown.items({ start: start + 1, end }),
    })),
  ];
}

function withoutBackticks(text: string): string {
  return text.replace(/^`([^`]*)`$/, '$1');
}
