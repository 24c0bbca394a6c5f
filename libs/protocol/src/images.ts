import { z } from 'zod';

/** As base64, this stays under the 5 MB that hosts take. */
export const MAX_IMAGE_BYTES = 3.5 * 1024 * 1024;

/** In a field called `image`, anywhere in a tool's output, it reaches an MCP host as an image block. */
export const InlineImage = z.object({
  mime_type: z.enum(['image/png', 'image/jpeg', 'image/gif', 'image/webp']),
  /** Base64. */
  data: z.string(),
});
export type InlineImage = z.infer<typeof InlineImage>;
