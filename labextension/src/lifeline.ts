/** Tells when a kernel of JupyterLab's or Notebook 7's, or the way to it, comes and goes. */

import type { Kernel, KernelMessage } from '@jupyterlab/services';

/** A kernel is `ending` from when any client asks it to shut down or to restart. */
export type Change = 'ending' | 'restarted' | 'dead' | 'lost' | 'found';

/** Returns what ends the watch. */
export function watchKernel(
  kernel: Kernel.IKernelConnection,
  tell: (change: Change) => void
): () => void {
  let process: string | null = null;
  let isLost = false;
  /** A restart reconnects, and meanwhile the kernel's own status is "unknown". */
  let isRestarting = false;
  const onStatus = (_: unknown, status: Kernel.Status): void => {
    if (status === 'restarting' || status === 'autorestarting' || status === 'dead') {
      process = null;
      isRestarting = true;
      tell(status === 'dead' ? 'dead' : 'restarted');
    }
  };
  const onConnection = (_: unknown, status: Kernel.ConnectionStatus): void => {
    const isExpected = kernel.status === 'dead' || (isRestarting && status === 'connecting');
    isRestarting &&= status !== 'connected';
    if (status === 'connected' ? isLost : !isLost && !isExpected) {
      isLost = !isLost;
      tell(isLost ? 'lost' : 'found');
    }
  };
  // Another client's restart shows only in the messages: the old process answers the request to
  // shut down, and then a new one signs them. The server's own messages are passed over.
  const onMessage = (_: unknown, { header, parent_header }: KernelMessage.IIOPubMessage): void => {
    const request = 'msg_type' in parent_header ? parent_header.msg_type : null;
    if (header.msg_type === 'comm_msg' || (header.msg_type === 'status' && request)) {
      const isNew = process !== null && process !== header.session;
      process = header.session;
      if (request === 'shutdown_request' && !isRestarting) {
        tell('ending');
      } else if (isNew) {
        tell('restarted');
      }
    }
  };
  const onDisposed = (): void => tell('dead');
  kernel.statusChanged.connect(onStatus);
  kernel.connectionStatusChanged.connect(onConnection);
  kernel.iopubMessage.connect(onMessage);
  kernel.disposed.connect(onDisposed);
  return () => {
    kernel.statusChanged.disconnect(onStatus);
    kernel.connectionStatusChanged.disconnect(onConnection);
    kernel.iopubMessage.disconnect(onMessage);
    kernel.disposed.disconnect(onDisposed);
  };
}
