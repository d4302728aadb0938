// Lays out the tree of document.py. Strings are only ever shown, never evaluated.
#let data = json(bytes(sys.inputs.document))
#let ink = (good: rgb("17663a"), unsure: rgb("775400"), bad: rgb("a8201a"))
#let tint = (good: rgb("e2f3e8"), unsure: rgb("fbf0d0"), bad: rgb("fde6e3"))
#let (blue, faint, rule, shade) = (rgb("1a56a8"), rgb("585f6b"), rgb("d0d4db"), rgb("f4f5f7"))

#set document(title: data.title)
#set page(paper: "a4", margin: (x: 2.3cm, y: 2.4cm), numbering: "1")
#set text(font: "Libertinus Serif", size: 11pt)
#set par(leading: 0.62em, spacing: 1em)
#set list(indent: 0.4em)
#show heading: set block(above: 1.5em, below: 0.8em)
#show heading.where(level: 1): set text(size: 20pt)
#show heading.where(level: 2): set text(size: 14pt)
#show link: set text(fill: blue)

#let accents = (
  "^": math.hat, "~": math.tilde, "¯": math.overline, "―": math.overline, "→": math.arrow,
  "˙": math.dot, "¨": math.dot.double, "ˇ": math.caron, "˘": math.breve, "⏞": math.overbrace,
)

#let mathml(node) = {
  let (tag, parts, word) = (node.tag, (), node.text)
  if tag == "mtable" {
    for row in node.children {
      let cells = ()
      for cell in row.children { cells.push(mathml(cell)) }
      parts.push(cells)
    }
    return math.mat(delim: none, ..parts)
  }
  for child in node.children { parts.push(mathml(child)) }
  let row = parts.sum(default: [])
  if tag == "mspace" { h(0.25em) }
  else if tag == "mtext" or tag == "mn" { $#word$ }
  else if tag == "mi" or tag == "mo" {
    if word.clusters().len() != 1 { math.op(word) }
    else if node.attributes.at("mathvariant", default: "") == "normal" { math.upright(symbol(word)) }
    else { $#symbol(word)$.body }
  }
  else if tag == "mfrac" {
    if node.attributes.at("linethickness", default: "") == "0" { math.vec(delim: none, ..parts) }
    else { math.frac(..parts) }
  }
  else if tag == "msqrt" { math.sqrt(row) }
  else if tag == "mroot" { math.root(parts.at(1), parts.at(0)) }
  else if tag == "msub" { math.attach(parts.at(0), b: parts.at(1)) }
  else if tag == "msup" { math.attach(parts.at(0), t: parts.at(1)) }
  else if tag == "msubsup" { math.attach(parts.at(0), b: parts.at(1), t: parts.at(2)) }
  else if tag == "mover" and node.children.at(1).text in accents { accents.at(node.children.at(1).text)(parts.at(0)) }
  else if tag == "mover" { math.attach(math.limits(parts.at(0)), t: parts.at(1)) }
  else if tag == "munder" { math.attach(math.limits(parts.at(0)), b: parts.at(1)) }
  else if tag == "munderover" { math.attach(math.limits(parts.at(0)), b: parts.at(1), t: parts.at(2)) }
  else if tag == "mphantom" { hide(row) }
  else if parts != () and "fence" in node.children.first().attributes { math.lr(row) }
  else { row }
}

// Typst does not break a long unspaced string, such as a hash, unless it is told where it may.
#show regex("[0-9A-Za-z_=+/.-]{40,}"): found => found.text.clusters().chunks(8).map(array.join).join(box())

#let spans(line) = for span in line {
  let shown = span.text
  if span.kind == "code" { shown = raw(shown) }
  if span.kind == "formula" {
    shown = if span.formula == none { raw(shown) } else { math.equation(mathml(span.formula)) }
  }
  if span.kind == "verdict" {
    shown = box(fill: tint.at(span.tone), radius: 3pt, inset: (x: 3pt), outset: (y: 2.5pt),
      text(fill: ink.at(span.tone), size: 0.9em, weight: "bold", shown))
  }
  if span.kind == "citation" and span.claim != none { shown = link(label("claim-" + str(span.claim)), shown) }
  if span.bold { shown = strong(shown) }
  if span.italic { shown = emph(shown) }
  if span.struck { shown = strike(shown) }
  if span.url != none and span.url.len() < 2000 { shown = link(span.url, shown) }
  if span.claim != none and span.tone == "bad" { shown = highlight(fill: tint.bad, text(fill: ink.bad, shown)) }
  shown
}

#let fitted(body) = layout(room => {
  set text(size: calc.min(1, room.width / calc.max(1pt, measure(body).width)) * 1em)
  block(width: 100%, body)
})

#let tabulate(part) = {
  set text(size: if part.weights.sum() > 165 { 7pt } else { 9pt }, hyphenate: true)
  show table.cell.where(y: 0): strong
  table(
    columns: part.weights.map(weight => weight * 1fr),
    align: part.right.map(flush => if flush { right } else { left }),
    stroke: (x, y) => (bottom: 0.5pt + rule),
    fill: (x, y) => if y == 0 { shade },
    inset: (x: 4pt, y: 5pt),
    table.header(..part.rows.first().map(spans)),
    ..part.rows.slice(1).join(default: ()).map(spans),
  )
}

#let blocks(parts) = for part in parts {
  if part.type == "Heading" { heading(level: part.level, spans(part.spans)) }
  else if part.type == "Paragraph" {
    if part.role == "claim" [#block(above: 1.6em, sticky: true, spans(part.spans))#label("claim-" + str(part.anchor))]
    else if part.role == "source" { block(above: 0.7em, text(size: 0.9em, fill: faint, spans(part.spans))) }
    else { spans(part.spans) + parbreak() }
  }
  else if part.type == "Code" {
    let language = if part.language != "" { part.language }
    block(fill: shade, inset: 8pt, radius: 3pt, width: 100%, raw(part.text, block: true, lang: language))
  }
  else if part.type == "Equation" {
    if part.formula == none { align(center, raw(part.tex)) }
    else { fitted(math.equation(block: true, mathml(part.formula))) }
  }
  else if part.type == "Quote" {
    // A quote stays with the line that names its source, unless it is too long for one page.
    let sourced = part.blocks.any(inner => inner.at("role", default: "") == "source")
    let whole = sourced and part.blocks.first().spans.map(span => span.text.len()).sum(default: 0) < 2000
    block(breakable: not whole, stroke: (left: 2pt + rule), inset: (left: 9pt, y: 2pt), blocks(part.blocks))
  }
  else if part.type == "Items" {
    let items = part.items.map(blocks).map(item => [#item])
    if part.start == none { list(spacing: 0.8em, ..items) } else { enum(start: part.start, spacing: 0.8em, ..items) }
  }
  else if part.type == "Table" { tabulate(part) }
  else { line(length: 100%, stroke: 0.5pt + rule) }
}

// A wide table gets landscape pages, and takes its heading along.
#let wide(index) = data.body.at(index, default: (:)).at("wide", default: false)
#for (index, part) in data.body.enumerate() {
  if wide(index) {
    let headed = index > 0 and data.body.at(index - 1).type == "Heading"
    page(flipped: true, margin: 1.8cm, blocks(data.body.slice(index - int(headed), index + 1)))
  } else if not (part.type == "Heading" and wide(index + 1)) { blocks((part,)) }
}

#set text(size: 10pt)
#blocks(data.appendix)
