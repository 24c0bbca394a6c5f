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
  { result, attachments, isForApp, inText }: Reply,
  { profile, jsonAsText, dropsErrorData }: Host,
): CallToolResult {
  if (profile === 'direct' && !isForApp) {
    return {
      content: [{ type: 'text', text: renderText(result, inText) }, ...attachments],
      ...(!result.success && { isError: true }),
    };
  }
  // A host may drop `structuredContent` on its way to an App, which then reads the text.
  const text = jsonAsText || isForApp ? JSON.stringify(result) : result.success ? 'ok' : result.error;
  return {
    content: [{ type: 'text', text }, ...attachments],
    structuredContent: result,
    ...(!result.success && !dropsErrorData && { isError: true }),
  };
}
