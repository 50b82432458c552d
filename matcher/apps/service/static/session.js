// What all screens share. The address names the view and the file, so a reload returns to them.

import { element, warn } from "./dom.js";

export const session = {
  stored: { files: [] }, // what the service said about its files
  visit: 0, // counts the changes of view, so that a late reply is known
  onFailure: (error) => warn(error.message),
};

export const reviewer = () => localStorage.getItem("reviewer");
export const here = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
export const defined = (values) => Object.entries(values).filter(([, value]) => value !== undefined);
export const address = (values) => `#${new URLSearchParams(defined(values))}`;
export const to = (values, ...words) => element("a", { href: address(values) }, ...words);
// The address at which one offer is answered anew, and from which the page then returns here.
export const offerAlone = (subject) => ({ view: "offers", feed: here().feed, subject, back: location.hash.slice(1) });
export const go = (values) => (location.hash = address(values));
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Returns a test of whether the view that was open at this call still is.
export function stillOpen() {
  const { visit } = session;
  return () => visit === session.visit;
}

// Repeats `work` until it returns true or the view changes. A failure that may pass does not end it.
export async function poll(work, milliseconds) {
  const isOpen = stillOpen();
  let hasFailed = false;
  while (isOpen()) {
    try {
      const isDone = await work(isOpen);
      if (hasFailed) warn("");
      if (isDone) return;
      hasFailed = false;
    } catch (error) {
      if (!isOpen()) return;
      session.onFailure(error);
      if (!(hasFailed = error.mayPass)) return;
    }
    await pause(hasFailed ? Math.max(milliseconds, 1000) : milliseconds);
  }
}
