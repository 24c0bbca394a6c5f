import { DomainError, type PluginAnswer, clip, describeIssues, jsonBytes } from '@farhand/protocol';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';

const MAX_IMAGES = 4;
const Image = z.object({ data: z.base64(), mimeType: z.enum(['image/png', 'image/jpeg', 'image/gif', 'image/webp']) });

const Block = z.looseObject({
  type: z.string(),
  text: z.string().optional(),
  uri: z.string().optional(),
  resource: z.looseObject({ uri: z.string().optional(), text: z.string().optional() }).optional(),
});

const CallResult = z.object({
  content: z.array(Block).nullish(),
  structuredContent: z.record(z.string(), z.unknown()).nullish(),
  isError: z.boolean().nullish(),
});

/** A tool's whole result. Data that would take over half of a page joins the text, where it can be paged. */
export function toAnswer(result: unknown, pageBytes: number): PluginAnswer {
  const parsed = CallResult.safeParse(result);
  if (!parsed.success) {
    const cause = `The plugin's result is malformed (${describeIssues(parsed.error)}).`;
    throw new DomainError('plugin_tool_failed', cause, 'Find out what it did before you repeat it.', {
      stateChanged: null,
    });
  }
  const { content, structuredContent: data, isError } = parsed.data;
  const images: PluginAnswer['images'] = [];
  const texts: string[] = [];
  for (const block of content ?? []) {
    const image = block.type === 'image' && images.length < MAX_IMAGES ? Image.safeParse(block).data : undefined;
    if (image) images.push(image);
    else if (!data || !repeats(block.text, data)) texts.push(asText(block));
  }
  const structured = data && jsonBytes(data) <= pageBytes / 2 ? data : undefined;
  if (data && !structured) texts.push(JSON.stringify(data));
  return { isError: isError ?? false, text: texts.join('\n'), structured, images };
}

/** The text from `offset` that fits. The first page has the data and the images too. */
export function pageOf(
  { isError, text, structured, images }: PluginAnswer,
  offset: number,
  bytes: number,
): PluginAnswer {
  const beside = offset === 0 ? { structured, images } : { images: [] };
  const room = bytes - jsonBytes(beside.structured ?? null);
  let part = text.slice(offset, offset + room);
  while (jsonBytes(part) > room) part = part.slice(0, Math.floor((part.length * room) / jsonBytes(part)));
  if (offset + part.length >= text.length) return { isError, text: part, ...beside };
  part = part.replace(/[\ud800-\udbff]$/, '');
  return { isError, text: part, ...beside, nextOffset: offset + part.length };
}

function asText({ type, text, uri, resource }: z.infer<typeof Block>): string {
  const address = uri ?? resource?.uri;
  const label = `[${clip([type, address].filter(Boolean).join(' '), 300)}`;
  if (resource?.text !== undefined) return `${label}]\n${resource.text}`;
  return text ?? `${label}${type === 'resource_link' ? '' : ', left out'}]`;
}

/** MCP asks a server to send its data a second time as text, which the model need not pay for. */
function repeats(text: string | undefined, data: unknown): boolean {
  try {
    return isDeepStrictEqual(JSON.parse(text ?? ''), data);
  } catch {
    return false;
  }
}
