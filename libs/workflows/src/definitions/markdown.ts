import MarkdownIt, { type Token } from 'markdown-it';

// Definitions are full of `<placeholders>` and `---` rules, which must neither hide a heading nor make one.
const parser = new MarkdownIt('commonmark', { html: false }).disable('lheading');

/** Lines are counted from 0, and `end` is the first one outside. */
export interface Span {
  start: number;
  end: number;
}

/** A heading, with all that stands under it. */
export interface Section extends Span {
  level: number;
  title: string;
}

interface Link {
  href: string;
  line: number;
}

/** The outline of a Markdown file. What is inside fenced code is never a heading, an item or a link. */
export class Markdown {
  readonly lines: string[];
  readonly frontMatter?: string;
  readonly body: Span;
  readonly sections: Section[] = [];
  private readonly tokens: Token[];
  private readonly sectionAt = new Map<number, Section>();
  private readonly itemStarts = new Set<number>();
  private anchors?: Map<string, Section>;

  constructor(text: string) {
    this.lines = text.split('\n');
    const isRule = (line = ''): boolean => line.trimEnd() === '---';
    const closing = isRule(this.lines[0]) ? this.lines.findIndex((line, at) => at > 0 && isRule(line)) : -1;
    if (closing > 0) this.frontMatter = this.lines.slice(1, closing).join('\n');
    this.body = { start: closing + 1, end: this.lines.length };
    this.tokens = parser.parse('\n'.repeat(this.body.start) + this.lines.slice(this.body.start).join('\n'), {});

    const open: Section[] = [];
    for (const [at, { type, tag, map, level }] of this.tokens.entries()) {
      if (type === 'list_item_open' && map) this.itemStarts.add(map[0]);
      if (type !== 'heading_open' || !map || level > 0) continue;
      const title = this.tokens[at + 1]?.content ?? '';
      const section = { level: Number(tag.slice(1)), title, start: map[0], end: this.body.end };
      for (let last = open.at(-1); last && last.level >= section.level; last = open.at(-1)) {
        last.end = section.start;
        open.pop();
      }
      open.push(section);
      this.sections.push(section);
      this.sectionAt.set(section.start, section);
    }
  }

  text({ start, end }: Span): string {
    return this.lines.slice(start, end).join('\n').trim();
  }

  /** A section's text without its heading, as far as `end`. */
  under(section: Section, end = section.end): string {
    return this.text({ start: section.start + 1, end });
  }

  within(span: Span, level?: number): Section[] {
    return linesOf(span)
      .flatMap((line) => this.sectionAt.get(line) ?? [])
      .filter((inner) => (level ?? inner.level) === inner.level);
  }

  /** The span's text, cut before each list item at any depth, with the items' markers taken off. */
  items({ start, end }: Span): string[] {
    const cuts = linesOf({ start, end }).filter((line) => line === start || this.itemStarts.has(line));
    const item = (from: number, at: number): string => {
      const [first = '', ...rest] = this.lines.slice(from, cuts[at + 1] ?? end);
      const marker = (this.itemStarts.has(from) && /^\s*(?:[-*+]|\d+[.)])\s+/.exec(first)?.[0]) || '';
      const indent = new RegExp(`^ {0,${marker.length}}`);
      return [first.slice(marker.length), ...rest.map((line) => line.replace(indent, ''))].join('\n').trim();
    };
    return cuts.map(item).filter(Boolean);
  }

  links(): Link[] {
    return this.tokens.flatMap(({ children, map }) => {
      let line = map?.[0] ?? 0;
      return (children ?? []).flatMap((token) => {
        if (token.type.endsWith('break')) line++;
        return token.type === 'link_open'
          ? [{ href: parser.normalizeLinkText(String(token.attrGet('href'))), line }]
          : [];
      });
    });
  }

  /** The lines, with those of fenced code left empty. */
  unfenced(): string[] {
    const lines = [...this.lines];
    for (const { type, map } of this.tokens) if (type === 'fence' && map) lines.fill('', ...map);
    return lines;
  }

  /** The lines that open a fence which only the end of the file, or of a list item, closes. */
  unclosedFences(): number[] {
    return this.tokens.flatMap(({ type, map, content }) => {
      if (type !== 'fence' || !map) return [];
      const inside = content === '' ? 0 : content.replace(/\n$/, '').split('\n').length;
      return map[1] - map[0] === inside + 2 ? [] : map[0];
    });
  }

  /** The first section that an anchor names, in workflow-server's spelling or in GitHub's. */
  anchored(anchor: string): Section | undefined {
    return (this.anchors ??= anchorsOf(this.sections)).get(anchor.toLowerCase());
  }
}

function linesOf({ start, end }: Span): number[] {
  return Array.from({ length: end - start }, (_, at) => start + at);
}

function anchorsOf(sections: Section[]): Map<string, Section> {
  const anchors = new Map<string, Section>();
  const seen = new Map<string, number>();
  for (const section of sections) {
    const onGitHub = section.title
      .toLowerCase()
      .replace(/\]\([^)\]]*\)/g, '')
      .replace(/[^\p{L}\p{M}\p{N}_\s-]/gu, '')
      .replace(/\s/g, '-');
    const repeats = seen.get(onGitHub) ?? 0;
    seen.set(onGitHub, repeats + 1);
    for (const anchor of [anchorOf(section.title), repeats > 0 ? `${onGitHub}-${repeats}` : onGitHub])
      if (!anchors.has(anchor)) anchors.set(anchor, section);
  }
  return anchors;
}

export function anchorOf(title: string): string {
  return title
    .toLowerCase()
    .replace(/[^\w\s-]/g, '')
    .trim()
    .replace(/\s+/g, '-');
}
