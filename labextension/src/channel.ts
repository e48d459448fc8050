import type { Actions } from './protocol';

interface Waiter {
  resolve(result: unknown): void;
  reject(error: Error): void;
  onProgress(text: string): void;
}

/** The answer will never come, and the host says why. */
export class Disconnected extends Error {}

/** Pairs requests with their replies, over any way of sending JSON to the kernel. */
export class Channel {
  private readonly waiting = new Map<string, Waiter>();
  // Every view of one widget hears every reply, so ids must differ between views.
  private readonly prefix = Math.random().toString(36).slice(2);
  private count = 0;

  constructor(private readonly send: (message: object) => void) {}

  request<Action extends keyof Actions>(
    action: Action,
    fields: Actions[Action][0],
    onProgress: (text: string) => void = () => undefined
  ): Promise<Actions[Action][1]> {
    const id = `${this.prefix}-${++this.count}`;
    return new Promise((resolve, reject) => {
      this.send({ ...fields, id, action });
      this.waiting.set(id, { resolve, reject, onProgress });
    });
  }

  receive(message: unknown): void {
    const { id, result, error, progress } = (message ?? {}) as Record<string, unknown>;
    const waiter = typeof id === 'string' ? this.waiting.get(id) : undefined;
    if (typeof progress === 'string') {
      return waiter?.onProgress(progress);
    }
    this.waiting.delete(id as string);
    if (typeof error === 'string') {
      waiter?.reject(new Error(error));
    } else {
      waiter?.resolve(result);
    }
  }

  abandonRequests(): void {
    this.waiting.forEach(waiter => waiter.reject(new Disconnected()));
    this.waiting.clear();
  }
}
