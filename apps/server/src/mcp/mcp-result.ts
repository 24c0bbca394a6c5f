import { InlineImage } from '@farhand/protocol';
import { type Profile, type Reply, renderText } from '@farhand/tooling';
import type { CallToolResult, ImageContent } from '@modelcontextprotocol/server';

interface Host {
  profile: Profile;
  /** It shows only the text, yet its scripts want the data. */
  jsonAsText: boolean;
  /** It throws `structuredContent` away when `isError` is set. */
  dropsErrorData: boolean;
}

/** Hosts show a model different halves of a result, so each profile sends one half, complete. */
export function toMcpResult(reply: Reply, { profile, jsonAsText, dropsErrorData }: Host): CallToolResult {
  const images: ImageContent[] = [];
  const result = withoutImages(reply.result, images);
  const attachments = [...images, ...reply.attachments];
  if (profile === 'direct' && !reply.isForApp) {
    return {
      content: [{ type: 'text', text: renderText(result, reply.inText) }, ...attachments],
      ...(!result.success && { isError: true }),
    };
  }
  // A host may drop `structuredContent` on its way to an App, which then reads the text.
  const text = jsonAsText || reply.isForApp ? JSON.stringify(result) : result.success ? 'ok' : result.error;
  return {
    content: [{ type: 'text', text }, ...attachments],
    structuredContent: result,
    ...(!result.success && !dropsErrorData && { isError: true }),
  };
}

/**
 * Moves each `image` field, at any depth, to `images`. A model sees a picture only in a block of its own, and would pay
 * for its base64 as text. The value itself is not changed, since a repeated call is given the same one.
 */
function withoutImages<Value>(value: Value, images: ImageContent[]): Value {
  if (typeof value !== 'object' || value === null) return value;
  const found = images.length;
  const kept = Object.entries(value).flatMap(([key, field]: [string, unknown]): [string, unknown][] => {
    const image = key === 'image' ? InlineImage.safeParse(field).data : undefined;
    if (!image) return [[key, withoutImages(field, images)]];
    images.push({ type: 'image', mimeType: image.mime_type, data: image.data });
    return [];
  });
  if (images.length === found) return value;
  return (Array.isArray(value) ? kept.map(([, item]) => item) : Object.fromEntries(kept)) as Value;
}
