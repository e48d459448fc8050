/** Tells when a kernel of JupyterLab's or Notebook 7's, or the way to it, comes and goes. */

import type { Kernel, KernelMessage } from '@jupyterlab/services';

export type Change = 'restarted' | 'dead' | 'lost' | 'found';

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
  // Another client's restart shows only in that a new process signs the messages.
  const onMessage = (_: unknown, { header, parent_header }: KernelMessage.IIOPubMessage): void => {
    if (header.msg_type === 'status' && 'msg_id' in parent_header) {
      const isNew = process !== null && process !== header.session;
      process = header.session;
      if (isNew) {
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
