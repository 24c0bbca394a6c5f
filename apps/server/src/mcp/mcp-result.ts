import { type Profile, type Reply, renderText } from '@farhand/tooling';
import type { CallToolResult } from '@modelcontextprotocol/server';

interface Host {
  profile: Profile;
  /** It shows only the text, yet its scripts want the data. */
  jsonAsText: boolean;
  /** It throws `structuredContent` away when `isError` is set. */
  dropsErrorData: boolean;
}

/** Hosts show a model different halves of a result, so each profile sends one half, complete. */
export function toMcpResult(
  { result, attachments, isForApp }: Reply,
  { profile, jsonAsText, dropsErrorData }: Host,
): CallToolResult {
  if (profile === 'direct' && !isForApp) {
    return {
      content: [{ type: 'text', text: renderText(result) }, ...attachments],
      ...(!result.success && { isError: true }),
    };
  }
  const text = jsonAsText ? JSON.stringify(result) : result.success ? 'ok' : result.error;
  return {
    content: [{ type: 'text', text }, ...attachments],
    structuredContent: result,
    ...(!result.success && !dropsErrorData && { isError: true }),
  };
}
