const KINDS = ['mechanically_followable', 'fallback_recovery'];
const HOLDS_CALLS = /^suggested_(call|next_actions)$|continuation$/;
/** Schemas and a plugin's data, which may have any shape. */
const FOREIGN = /schema$|^structured_content$/;

/** `{tool, fault?}` for each thing in a result that is a suggested call, by its shape or by its place. */
export function judgeFollowUps(value, registry, key = '') {
  if (typeof value !== 'object' || value === null || FOREIGN.test(key)) return [];
  if (Array.isArray(value)) return value.flatMap((item) => judgeFollowUps(item, registry, key));
  if (HOLDS_CALLS.test(key) || 'follow_up_kind' in value || ('tool' in value && 'arguments' in value))
    return [{ tool: value.tool, fault: faultOf(value, registry) }];
  return Object.entries(value).flatMap(([name, inner]) => judgeFollowUps(inner, registry, name));
}

function faultOf({ tool: name, arguments: args, follow_up_kind: kind }, registry) {
  if (!KINDS.includes(kind)) return `follow_up_kind is ${kind}`;
  try {
    const tool = registry.get(name);
    const { common } = tool.parse(args);
    if (tool.spec.target === 'project' && !common.project && !common.session_id) return 'it names no project';
    return undefined;
  } catch (error) {
    return `${error.message} ${JSON.stringify(args)}`;
  }
}
