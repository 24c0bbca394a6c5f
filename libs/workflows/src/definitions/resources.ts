import { DomainError, clip } from '@farhand/protocol';
import { z } from 'zod';
import { Layout } from './layout.js';
import { Markdown, type Span, anchorOf } from './markdown.js';
import { memo } from './memo.js';
import type { Files } from './model.js';
import { DefinitionError, attempt } from './problems.js';
import { withResourceRefs } from './resource-links.js';
import { YamlFile } from './yaml-file.js';

const Named = z.object({ name: z.string() });

export interface Resource {
  /** `workflow/slug`, with `#anchor` for a section. */
  id: string;
  file: string;
  /** The text, cut before each heading, so that what was sent as a section is known again in the whole. */
  blocks: string[];
}

export class Resources {
  private readonly outline = memo((file: string) => new Markdown(withResourceRefs(this.files.get(file) ?? '', file)));

  private readonly files: Files;

  constructor(private readonly layout: Layout) {
    this.files = layout.files;
  }

  /** `[workflow/]slug[.md][#anchor]`. A bare slug is looked for in `workflow` alone. */
  get(ref: string, workflow: string): Resource {
    const [name = '', anchor] = ref.split(/#(.*)/s);
    const file = this.fileOf(name, workflow);
    if (!file) {
      const next = 'Use an id as it was delivered, such as workflow/slug#anchor.';
      throw new DomainError('not_found', `There is no resource ${JSON.stringify(clip(name, 120))}.`, next);
    }
    const markdown = this.outline(file);
    const span: Span | undefined = anchor ? markdown.anchored(anchor) : markdown.body;
    if (!span) {
      const anchors = clip(markdown.sections.map(({ title }) => anchorOf(title)).join(', '), 600);
      throw new DomainError('not_found', `${file} has no section #${clip(anchor ?? '', 120)}.`, `It has: ${anchors}.`);
    }
    const cuts = [...new Set([span.start, ...markdown.within(span).map(({ start }) => start)])];
    return {
      id: file.replace(/\/resources\/(.*)\.md$/, '/$1') + (anchor ? `#${anchor}` : ''),
      file,
      blocks: cuts.map((start, at) => markdown.text({ start, end: cuts[at + 1] ?? span.end })).filter(Boolean),
    };
  }

  has(ref: string): boolean {
    const [name = '', anchor] = ref.split(/#(.*)/s);
    const file = this.fileOf(name, '');
    return file !== undefined && (!anchor || this.outline(file).anchored(anchor) !== undefined);
  }

  private fileOf(name: string, workflow: string): string | undefined {
    const bare = name.replace(/\.md$/, '');
    const [first = '', ...rest] = this.layout.shorten(bare.split('/'));
    const [folder, slug] = rest.length > 0 ? [`${first}/resources/`, rest.join('/')] : [`${workflow}/resources/`, bare];
    if (this.files.has(`${folder}${slug}.md`)) return `${folder}${slug}.md`;
    return [...this.files.keys()].find(
      (file) => file.startsWith(folder) && file.endsWith('.md') && this.nameOf(file) === slug,
    );
  }

  private readonly nameOf = memo((file: string) => {
    const named = attempt(() => new YamlFile(file, this.outline(file).frontMatter ?? '').read(Named));
    return named instanceof DefinitionError ? undefined : named.name;
  });
}
