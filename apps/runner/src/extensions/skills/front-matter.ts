const KEY = /^["']?([A-Za-z][\w-]*)["']?[ \t]*:(.*)$/;
/** A value that begins with one of these means what YAML says: a quoted text, a block, an anchor or a tag. */
const YAML_FORM = /^(["'&*!]|[|>][+\d-]*\s*(#.*)?(\n|$))/;
const LEADING_COMMENTS = /^(?:\s*<!--[^]*?-->)*\s*/;

export interface SkillText {
  name?: string;
  description?: string;
  body: string;
}

/**
 * Reads front matter as people write it, which is often not YAML: `description: Ship it: tag, then fix #12`. Each of the
 * two fields is read alone, so a fault in another does not matter. Gives nothing if the front matter never ends.
 */
export async function parseSkillText(text: string): Promise<SkillText | undefined> {
  const lines = text.replace(LEADING_COMMENTS, '').split(/\r\n|\r|\n/);
  if (!/^-{3,}\s*$/.test(lines[0] ?? '')) return { body: lines.join('\n') };
  const end = lines.findIndex((line, at) => at > 0 && /^(-{3,}|\.{3})\s*$/.test(line));
  if (end < 0) return undefined;

  const matter = lines.slice(1, end);
  const whole = await parseYaml(matter.join('\n'));
  const fieldOf = async (key: string): Promise<string | undefined> => {
    const written = writtenValue(matter, key);
    const fromWhole = (whole as Record<string, unknown> | null | undefined)?.[key];
    const isProse = key === 'description' && written !== undefined && !YAML_FORM.test(written);
    const value = isProse ? written : (fromWhole ?? (await parseYaml(written ?? '')));
    const found = typeof value === 'string' ? value : written && unwrapped(written);
    return found?.trim() === '' ? undefined : found;
  };
  return {
    name: await fieldOf('name'),
    description: await fieldOf('description'),
    body: lines.slice(end + 1).join('\n'),
  };
}

/** What stands in for a missing description: the first paragraph that is not a heading, or else the first heading. */
export function openingOf(body: string): string | undefined {
  const prose = body.replace(/^#+ .*/gm, '').trim();
  return prose === '' ? /^#+ (.+)/m.exec(body)?.[1] : prose.split(/\n\s*\n/, 1)[0];
}

/** The text after a key, as far as the next key. Comments on lines of their own are left out. */
function writtenValue(matter: string[], key: string): string | undefined {
  const indent = matter.find((line) => KEY.test(line.trimStart()))?.search(/\S/) ?? 0;
  const lines = matter.map((line) => line.slice(Math.min(indent, line.search(/\S|$/))));
  const start = lines.findIndex((line) => KEY.exec(line)?.[1]?.toLowerCase() === key);
  if (start < 0) return undefined;
  const end = lines.findIndex((line, at) => at > start && KEY.test(line));
  const rest = lines.slice(start + 1, end < 0 ? undefined : end).filter((line) => !line.startsWith('#'));
  return [KEY.exec(lines[start] ?? '')?.[2], ...rest].join('\n').trim();
}

function unwrapped(written: string): string {
  return written.replace(/^[|>][+\d-]*\s/, '').replace(/^(["'])([^]*)\1$/, '$2');
}

async function parseYaml(text: string): Promise<unknown> {
  const { parse } = await import('yaml');
  try {
    // In the failsafe schema every value is text, so a skill can be called 2048 or "null".
    return parse(text, { schema: 'failsafe', logLevel: 'error' });
  } catch {
    return undefined;
  }
}
