/** The sidebar's line to one kernel: loads the kernel side, and survives restarts. */

import { KernelMessage, type Kernel } from '@jupyterlab/services';

import { watchKernel, type Change } from '../lifeline';
import type { Session } from '../session';
import type { Absence } from '../state';

const TARGET = 'jupyter_arraymem';
const SHELL = "__import__('IPython').get_ipython()";
const IS_UNLOADED = `'arraymem_unloaded' in ${SHELL}.meta`;
// It binds no name, and catches everything: an error would replace the user's last one.
const LOAD = `try:
    if not ${IS_UNLOADED}:
        __import__('importlib').invalidate_caches()
        ${SHELL}.extension_manager.load_extension('${TARGET}')
        ${SHELL}.meta['arraymem_awaited'] = True
except:
    pass`;
const QUESTIONS = {
  loaded: `'${TARGET}' in ${SHELL}.extension_manager.loaded`,
  unloaded: IS_UNLOADED
};
const KNOCK_EVERY_MS = 1000;

export class Link {
  private commId: string | null = null;
  /** Identifies the attempt to connect that is under way; a restart voids it. */
  private attempt: object | null = null;
  /** When to try again. A cell may install or load the package. */
  private retry: 'when idle' | 'after a cell' | null = null;
  private isOpen = false;
  /** Whether the process has been asked to end, and the next has not been heard from. */
  private isEnding = false;
  private knocking: number | undefined;
  private readonly unwatch: () => void;

  constructor(
    private readonly kernel: Kernel.IKernelConnection,
    private readonly session: Session
  ) {
    // The watch comes first, so that a new process's news is not added to the old one's page.
    this.unwatch = watchKernel(kernel, change => this.onChange(change));
    kernel.iopubMessage.connect(this.onMessage, this);
  }

  /** While it is closed, the kernel analyses nothing for us, and only its end is noted. */
  setOpen(isOpen: boolean): void {
    if (isOpen !== this.isOpen) {
      this.isOpen = isOpen;
      const isLost = this.kernel.connectionStatus === 'disconnected';
      this.onChange(this.kernel.status === 'dead' ? 'dead' : isLost ? 'lost' : 'found');
    }
  }

  dispose(): void {
    this.kernel.iopubMessage.disconnect(this.onMessage, this);
    this.unwatch();
    this.hangUp();
    window.clearInterval(this.knocking);
  }

  send(data: object): void {
    this.post('comm_msg', { data });
  }

  private hangUp(): void {
    this.post('comm_close', {});
    this.commId = this.attempt = this.retry = null;
  }

  private onChange(change: Change): void {
    if (change !== 'lost' && change !== 'found') {
      this.commId = null; // It has gone with its process.
      this.isEnding = change === 'ending';
    }
    if (!this.isEnding) {
      window.clearInterval(this.knocking);
    }
    this.hangUp();
    if (change === 'dead') {
      this.session.dispatch({ kind: 'absent', cause: 'dead' });
      this.retry = 'when idle';
    } else if (change === 'lost') {
      this.session.dispatch({ kind: 'lost' });
    } else if (this.isEnding) {
      this.session.dispatch({ kind: 'absent', cause: 'ending' });
    } else {
      this.session.dispatch({ kind: change === 'restarted' ? change : 'connecting' });
      if (change === 'found' && this.kernel.status === 'busy') {
        this.session.dispatch({ kind: 'occupied' });
      }
      // At once, so as to be ahead of the cells of "Restart and Run All".
      void this.connect();
    }
  }

  /** After another client's restart, the new process may say nothing until it is spoken to. */
  private knock(): void {
    window.clearInterval(this.knocking);
    this.knocking = window.setInterval(() => this.write('kernel_info_request', {}), KNOCK_EVERY_MS);
  }

  private async connect(): Promise<void> {
    if (!this.isOpen) {
      return;
    }
    const attempt = (this.attempt = {});
    this.retry = null;
    // A request fails if the kernel restarts under it.
    const outcome = await this.load().catch(() => 'failed' as const);
    if (this.attempt !== attempt) {
      return;
    }
    this.attempt = null;
    if (outcome === 'ready') {
      this.commId = `${TARGET}-${Math.random().toString(36).slice(2)}`;
      this.post('comm_open', { target_name: TARGET });
      this.session.dispatch({ kind: 'connecting' });
      void this.session.askOfDeath();
      this.session.refresh();
    } else if (outcome === 'failed') {
      this.retry = 'when idle';
    } else {
      this.session.dispatch({ kind: 'absent', cause: outcome });
      this.retry = outcome === 'not python' ? null : 'after a cell';
    }
  }

  private async load(): Promise<Absence | 'ready'> {
    const info = await this.kernel.info;
    if (info.language_info.name.toLowerCase() !== 'python') {
      return 'not python';
    }
    for (;;) {
      const { content } = await this.kernel.requestExecute({
        code: LOAD,
        silent: true,
        store_history: false,
        stop_on_error: false,
        user_expressions: QUESTIONS
      }).done;
      if (content.status === 'ok' || content.status === 'error') {
        const answers = content.status === 'ok' ? content.user_expressions : {};
        const is = (name: string): boolean => JSON.stringify(answers[name] ?? 0).includes('"True"');
        return is('unloaded') ? 'unloaded' : is('loaded') ? 'ready' : 'not installed';
      }
      // Aborted: it was queued behind a cell that failed.
      await new Promise(resolve => window.setTimeout(resolve, 100));
    }
  }

  /**
   * Plain messages, not `createComm`: that is off for a console that shares a notebook's kernel,
   * and on some versions goes to a subshell's thread.
   */
  private post(msgType: 'comm_open' | 'comm_msg' | 'comm_close', content: object): void {
    if (this.commId) {
      this.write(msgType, { comm_id: this.commId, data: {}, ...content });
    }
  }

  private write(msgType: KernelMessage.ShellMessageType, content: object): void {
    const { kernel } = this;
    if (!kernel.isDisposed && kernel.status !== 'dead') {
      const message = KernelMessage.createMessage<KernelMessage.ICommMsgMsg<'shell'>>({
        msgType: msgType as 'comm_msg',
        channel: 'shell',
        username: kernel.username,
        session: kernel.clientId,
        content: content as KernelMessage.ICommMsgMsg['content']
      });
      kernel.sendShellMessage(message, false, true);
    }
  }

  private onMessage(_: unknown, message: KernelMessage.IIOPubMessage): void {
    if (this.isEnding) {
      if (
        message.header.msg_type === 'shutdown_reply' &&
        'restart' in message.content &&
        message.content.restart
      ) {
        this.knock();
      }
    } else if (!this.isOpen) {
      return;
    } else if (KernelMessage.isCommMsgMsg(message)) {
      // News comes under the target's name, to whoever listens.
      if ([this.commId, TARGET].includes(message.content.comm_id)) {
        this.session.receive(message.content.data);
      }
    } else if (KernelMessage.isCommCloseMsg(message) && message.content.comm_id === this.commId) {
      this.commId = null;
      this.onChange('found');
    } else if (KernelMessage.isExecuteInputMsg(message) && this.attempt) {
      this.session.dispatch({ kind: 'occupied' });
    } else if (KernelMessage.isExecuteInputMsg(message) && this.retry === 'after a cell') {
      this.retry = 'when idle';
    } else if (KernelMessage.isStatusMsg(message) && message.content.execution_state === 'idle') {
      void (this.retry === 'when idle' && this.connect());
    }
  }
}
