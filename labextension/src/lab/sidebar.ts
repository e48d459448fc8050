/** The sidebar: a view for each notebook or console, of which it shows the active one. */

import { Widget } from '@lumino/widgets';

import { Follower, sidebarView, type Subject } from './follower';

export class Sidebar extends Widget {
  private readonly followers = new WeakMap<Widget, Follower>();
  private readonly blank = sidebarView(() => undefined);
  private follower: Follower | null = null;

  constructor() {
    super();
    this.id = 'arraymem-sidebar';
    this.node.style.cssText = 'overflow-y: auto; background: var(--jp-layout-color1)';
    this.blank.session.dispatch({ kind: 'absent', cause: 'no document' });
    this.node.append(this.blank.node);
  }

  follow(subject: Subject | null): void {
    const follower = subject && this.followerOf(subject);
    if (follower !== this.follower) {
      this.follower?.setShown(false);
      this.follower = follower;
      this.node.replaceChildren((follower?.view ?? this.blank).node);
      this.passOnVisibility();
    }
  }

  protected override onAfterAttach(): void {
    this.passOnVisibility();
  }

  protected override onAfterShow(): void {
    this.passOnVisibility();
  }

  protected override onAfterHide(): void {
    this.passOnVisibility();
  }

  protected override onAfterDetach(): void {
    this.passOnVisibility();
  }

  private followerOf(subject: Subject): Follower {
    const follower = this.followers.get(subject.panel) ?? new Follower(subject);
    this.followers.set(subject.panel, follower);
    return follower;
  }

  private passOnVisibility(): void {
    this.follower?.setShown(this.isVisible);
  }
}
