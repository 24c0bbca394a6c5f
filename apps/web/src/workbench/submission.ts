import { Refused, app, callTool } from '../host/host.js';

export const IN_CHAT = '';

interface Order {
  project: string;
  title: string;
  instruction: string;
  goal_id?: string;
  agentId?: string;
  /** A provider's id, or `IN_CHAT`. */
  route: string;
}

interface Submitted {
  attempt_ref: string;
  chat_message?: string;
}

/** One piece of work on its way. However often it is sent, it makes one task and posts at most one message. */
export class Submission {
  private readonly key = crypto.getRandomValues(new Uint32Array(4)).join('-');
  private request?: object;
  private delivered?: boolean;
  /** False while the server may have acted on it, and it can therefore only be sent again unchanged. */
  isSettled = true;

  constructor(private readonly order: Order) {}

  async send(): Promise<void> {
    this.request ??= await this.prepare();
    const wasSettled = this.isSettled;
    this.isSettled = false;
    const { attempt_ref, chat_message: text } = await callTool<Submitted>('submit_workbench_work', this.request).catch(
      (error: unknown) => {
        // A provider's refusal comes after the task is made, so only the same key can finish that one.
        this.isSettled = wasSettled && error instanceof Refused && this.order.route === IN_CHAT;
        throw error;
      },
    );
    if (text !== undefined) {
      this.delivered ??= await this.post(text);
      await callTool('confirm_workbench_delivery', { attempt_ref, delivered: this.delivered });
    }
    this.isSettled = true;
    if (this.delivered === false) throw new Error('The chat did not take the message.');
  }

  /** A message that got no answer may have been posted, so it counts as posted. */
  private post(text: string): Promise<boolean> {
    return app.sendMessage({ role: 'user', content: [{ type: 'text', text }] }).then(
      ({ isError }) => !isError,
      () => true,
    );
  }

  private async prepare(): Promise<object> {
    const { agentId, route, ...work } = this.order;
    const identity = { handle: 'workbench', display_name: 'Workbench', idempotency_key: 'workbench' };
    const agent_id = agentId ?? (await callTool<{ agent_id: string }>('create_agent_identity', identity)).agent_id;
    if (route !== IN_CHAT)
      return { ...work, idempotency_key: this.key, execution: { kind: 'runner', agent_id, provider_id: route } };
    const chat = await callTool<{ endpoint_id: string; controller_generation: number }>('attach_workbench_chat', {
      agent_id,
    });
    const execution = {
      kind: 'chat',
      agent_id,
      endpoint_id: chat.endpoint_id,
      expected_controller_generation: chat.controller_generation,
    };
    return { ...work, idempotency_key: this.key, execution };
  }
}
