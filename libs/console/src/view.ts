import { z } from 'zod';

/** An operation's output, typed by `@farhand/view-models`. The console's routes are in no OpenAPI document. */
export function view<View>(): z.ZodType<View, View> {
  return z.custom<View>();
}
