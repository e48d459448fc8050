/** Spaces refreshes out when the heap is slow to walk, so that they do not slow every cell. */

const SLOW_SECONDS = 0.3;
const SURELY_SLOW_SECONDS = 1;
const REST_PER_SECOND_OF_WORK = 10;

export class Pace {
  private previous = 0;
  private seconds = 0;
  private finishedAt = 0;
  private timer: number | null = null;

  constructor(private readonly refresh: () => void) {}

  get isWaiting(): boolean {
    return this.timer !== null;
  }

  /** A sentence for the user, if refreshes are being held back. */
  get notice(): string | null {
    if (this.rest === 0) {
      return null;
    }
    return (
      `This heap is slow to walk (${this.seconds.toFixed(1)} s), so the report refreshes ` +
      `less often: every ${Math.ceil(this.rest)} s at most.`
    );
  }

  /** One slow analysis is no pattern: the first in a kernel has extra work to do. */
  record(seconds: number): void {
    this.seconds = seconds > SURELY_SLOW_SECONDS ? seconds : Math.min(seconds, this.previous);
    this.previous = seconds;
    this.finishedAt = performance.now();
  }

  request(): void {
    const wait = this.finishedAt + this.rest * 1000 - performance.now();
    if (wait <= 0) {
      this.cancel();
      this.refresh();
    } else {
      this.timer ??= window.setTimeout(() => {
        this.timer = null;
        this.refresh();
      }, wait);
    }
  }

  reset(): void {
    this.cancel();
    this.previous = this.seconds = 0;
  }

  private get rest(): number {
    return this.seconds > SLOW_SECONDS ? this.seconds * REST_PER_SECOND_OF_WORK : 0;
  }

  private cancel(): void {
    window.clearTimeout(this.timer ?? undefined);
    this.timer = null;
  }
}
