// How the queues differ: their words, their progress, and what is shown when no question is left.

import { drawCounts, filesInView } from "./bar.js";
import { button, counted, element, number } from "./dom.js";
import { groupsPanel } from "./groups.js";
import { proposalPanel } from "./proposal.js";
import { questionPanel } from "./question.js";
import { go, here, session } from "./session.js";

const AUDIT_SIZES = [100, 200];
const whole = (share) => Math.round(100 * share);

export function downloadButton(words, what) {
  const node = button(words, null);
  node.dataset.download = what;
  return node;
}

// `ending` gives a heading, sentences and buttons. `ask(what, body)` sends a request about the queue as a whole.
const offers = {
  panel: questionPanel,
  bar: { hasCounts: true, hasFile: true },
  headings: ["Offer", "Candidates", "About candidate 1"],
  no: "Not in the catalog",
  said: (card, choice) => (choice ? `Matched to ${choice.product.title}` : `Not in the catalog: ${card.offer.title}`),
  progress({ counts }) {
    drawCounts(counts);
    return `${number(counts.answered)} answered`;
  },
  ending() {
    if (!session.stored.files.length) return ["There are no offers yet", ["Drop a file under Files."], []];
    const downloads = [downloadButton("Download CSV", "results.csv"), downloadButton("Download Excel", "results.xlsx")];
    const advice = "An audit measures how many of the automatic matches are right.";
    return ["Nothing left to review", [advice], filesInView().length === 1 ? downloads : []];
  },
};

const products = {
  ...offers,
  panel: groupsPanel,
  yes: "Match the ticked offers",
  no: "",
  parts: (subject) => JSON.parse(subject ?? "[]"),
  ending(status) {
    if (!status.counts.review) return offers.ending();
    const onward = button("Go through them", () => go({ view: "offers", feed: here().feed }), "primary");
    return [`Done, apart from ${counted(status.counts.review, "offer")} with no likely product`, [], [onward]];
  },
};

function auditResult({ precision, low, high, checked, matched_before: before, matched_after: after }) {
  const heading = precision === null ? "No automatic match was checked" : `${whole(precision)}% right (${whole(low)} to ${whole(high)})`;
  const moved = before === after ? "stays" : after > before ? "moved down" : "moved up";
  return [heading, [
    checked > 0 && `That is the precision of the automatic matches, by ${counted(checked, "answer")}, with its 90% interval.`,
    `The threshold ${moved}, also for later files.`,
    `Automatic matches among the offers that nobody has answered: ${number(before)} before, ${number(after)} now.`,
  ]];
}

const audit = {
  panel: questionPanel,
  bar: { hasFile: true },
  headings: ["Offer", "Is it this product?", ""],
  yes: "Yes, it is",
  no: "No, it is not",
  said: (card, choice) => `${choice ? "Right" : "Wrong"}: ${card.offer.title}`,
  progress: ({ answered, size }) => (size ? `${number(answered)} of ${counted(size, "question")} answered` : ""),
  finish: ({ answered, result }) => answered > 0 && !result && ["Finish now", "finish"],
  ending({ result, sample, answered, size: drawn }, ask) {
    const draw = (size) => button(`Draw ${size} offers`, () => ask("start", { size, after: sample }), result ? "" : "primary");
    if (result) return [...auditResult(result), AUDIT_SIZES.map(draw)];
    if (answered && answered < drawn) return ["The audit is not finished", [], [button("Finish now", () => ask("finish"))]];
    const about = "Say yes or no to a sample of offers. That measures the precision, and moves the threshold up or down.";
    return ["Check the automatic matches", [about], AUDIT_SIZES.map(draw)];
  },
};

const pairs = {
  panel: questionPanel,
  searching: "Looking for duplicates in the catalog",
  headings: ["Product", "Is this the same product?", "What speaks for and against"],
  yes: "The same",
  no: "Different",
  said: (card, choice) => `${choice ? "The same" : "Different"}: ${card.offer.id} and ${card.choices[0].product.id}`,
  progress: ({ waiting }) => `${counted(waiting, "pair")} to mark`,
  finish: ({ unapplied }) => unapplied > 0 && ["Apply the marks", "start"],
  ending({ summary, unapplied }, ask) {
    const again = button(unapplied ? `Apply ${counted(unapplied, "mark")}` : "Look again", () => ask("start"), unapplied ? "primary" : "");
    return ["No pair is left to mark", summary, [again, !unapplied && button("Show the result", () => go({ view: "clusters" }))]];
  },
};

const proposals = {
  panel: proposalPanel,
  searching: "Grouping the offers that have no product",
  yes: "Add it",
  no: "Do not add it",
  progress: ({ waiting, added }) => `${counted(waiting, "proposed product")} · ${number(added)} added`,
  ending: (_, ask) => ["No proposed product is left", [], [button("Look again", () => ask("start"))]],
};

export const QUEUES = { products, offers, audit, pairs, sample: pairs, proposals };

export function drawEnding(panel, [heading, sentences, buttons]) {
  const lines = sentences.filter(Boolean).map((words) => element("p", { className: "faint" }, words));
  panel.replaceChildren(element("h1", {}, heading), ...lines, element("div", { className: "row" }, ...buttons));
}
