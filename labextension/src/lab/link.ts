/** The sidebar's line to one kernel: loads the kernel side, and survives restarts. */

import { KernelMessage, type Kernel } from '@jupyterlab/services';

const TARGET = 'jupyter_arraymem';
const MANAGER = "__import__('IPython').get_ipython().extension_manager";
// It binds no name, and catches everything: an error would replace the user's last one.
const LOAD = `try:
    __import__('importlib').invalidate_caches()
    ${MANAGER}.load_extension('${TARGET}')
except:
    pass`;

export type LinkState = 'connecting' | 'ready' | 'not python' | 'not installed' | 'dead';

export interface LinkListener {
  stateChanged(state: LinkState): void;
  received(data: unknown): void;
  cellStarted(): void;
  cellEnded(): void;
}

export class Link {
  private state: LinkState = 'connecting';
  private commId: string | null = null;
  /** Identifies the attempt to connect that is under way; a restart voids it. */
  private attempt: object | null = null;
  private process: string | null = null;
  private runningCell: string | null = null;

  constructor(
    private readonly kernel: Kernel.IKernelConnection,
    private readonly listener: LinkListener
  ) {
    kernel.iopubMessage.connect(this.onMessage, this);
    kernel.statusChanged.connect(this.onStatus, this);
    kernel.connectionStatusChanged.connect(this.onConnection, this);
  }

  dispose(): void {
    this.kernel.iopubMessage.disconnect(this.onMessage, this);
    this.kernel.statusChanged.disconnect(this.onStatus, this);
    this.kernel.connectionStatusChanged.disconnect(this.onConnection, this);
    this.attempt = null;
    this.post('comm_close', {});
  }

  send(data: object): void {
    this.post('comm_msg', { data });
  }

  async connect(): Promise<void> {
    if (this.attempt || this.commId) {
      return;
    }
    const attempt = (this.attempt = {});
    // A request fails if the kernel restarts under it; the next status message tries again.
    const state = await this.load().catch((): LinkState => 'connecting');
    if (this.attempt !== attempt) {
      return;
    }
    this.attempt = null;
    if (state === 'ready') {
      this.commId = `${TARGET}-${Math.random().toString(36).slice(2)}`;
      this.post('comm_open', { target_name: TARGET });
    }
    this.setState(state);
  }

  private async load(): Promise<LinkState> {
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
        user_expressions: { loaded: `'${TARGET}' in ${MANAGER}.loaded` }
      }).done;
      if (content.status === 'ok' || content.status === 'error') {
        const answer = content.status === 'ok' ? JSON.stringify(content.user_expressions) : '';
        return answer.includes('"True"') ? 'ready' : 'not installed';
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
    const { kernel } = this;
    if (this.commId && !kernel.isDisposed && kernel.status !== 'dead') {
      const message = KernelMessage.createMessage<KernelMessage.ICommMsgMsg<'shell'>>({
        msgType: msgType as 'comm_msg',
        channel: 'shell',
        username: kernel.username,
        session: kernel.clientId,
        content: { comm_id: this.commId, data: {}, ...content }
      });
      kernel.sendShellMessage(message, false, true);
    }
  }

  private setState(state: LinkState): void {
    this.state = state;
    this.listener.stateChanged(state);
  }

  private lose(state: LinkState): void {
    this.commId = this.attempt = this.runningCell = null;
    this.setState(state);
  }

  private onStatus(_: unknown, status: Kernel.Status): void {
    if (status === 'restarting' || status === 'autorestarting' || status === 'dead') {
      this.process = null;
      this.lose(status === 'dead' ? 'dead' : 'connecting');
    } else if (status === 'idle' && (this.state === 'connecting' || this.state === 'dead')) {
      void this.connect();
    }
  }

  private onConnection(_: unknown, status: Kernel.ConnectionStatus): void {
    if (status === 'connected' && this.state === 'ready') {
      // Replies may have been lost while the socket was down.
      this.post('comm_close', {});
      this.lose('connecting');
      void this.connect();
    }
  }

  private onMessage(_: unknown, message: KernelMessage.IIOPubMessage): void {
    const parent = 'msg_id' in message.parent_header ? message.parent_header.msg_id : null;
    if (KernelMessage.isStatusMsg(message) && parent) {
      // Another client's restart shows only in that a new process signs the messages.
      if (this.process && this.process !== message.header.session) {
        this.lose('connecting');
        void this.connect();
      }
      this.process = message.header.session;
      if (message.content.execution_state === 'idle' && parent === this.runningCell) {
        this.endCell();
      }
    } else if (KernelMessage.isExecuteInputMsg(message)) {
      this.runningCell = parent;
      this.listener.cellStarted();
    } else if (KernelMessage.isCommMsgMsg(message) && message.content.comm_id === this.commId) {
      this.listener.received(message.content.data);
    } else if (KernelMessage.isCommCloseMsg(message) && message.content.comm_id === this.commId) {
      this.lose('connecting');
    }
  }

  private endCell(): void {
    this.runningCell = null;
    this.listener.cellEnded();
    if (this.state === 'not installed') {
      void this.connect(); // The cell may have installed it.
    }
  }
}
