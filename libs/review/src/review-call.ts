import type { UsableProject } from '@farhand/projects';
import type { UsableSession } from '@farhand/sessions';
import type { ToolCall } from '@farhand/tooling';

export type ReviewCall = ToolCall & { readonly project: UsableProject; readonly session: UsableSession };
