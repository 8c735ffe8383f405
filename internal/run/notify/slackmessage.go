package notify

import (
	"encoding/json"
	"strings"
)

// Slack documents the limit on a block. It also refuses a whole message of about 11,000 characters.
const (
	longestSlackBlock   = 3000
	longestSlackMessage = 8000
)

// slackMessage shortens the longest paragraphs until the message fits, so that every task is still named.
func slackMessage(m *message) map[string]any {
	const roomForChannel, shortestBlock = 200, 20
	for longest := longestSlackBlock; ; longest = longest * 9 / 10 {
		document := slackDocument(m, longest)
		encoded, _ := json.Marshal(document) // It holds only text and booleans.
		if len(encoded) < longestSlackMessage-roomForChannel || longest < shortestBlock {
			return document
		}
	}
}

// slackDocument puts users' text in plain blocks, where Slack finds no links or mentions.
func slackDocument(m *message, longest int) map[string]any {
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	var blocks []any
	for _, paragraph := range append([]string{m.Summary}, m.paragraphs()...) {
		text := map[string]any{"type": "plain_text", "text": shorten(escape(paragraph), longest), "emoji": false}
		blocks = append(blocks, map[string]any{"type": "section", "text": text})
	}
	link := map[string]any{"type": "mrkdwn", "text": "<" + escape(m.Link) + "|Open the run>", "verbatim": true}
	// The text stands in for the blocks in a phone's alert.
	text := escape(m.Summary + "\n" + m.Link)
	if len(m.FailedTasks) > 0 {
		text += "\n" + shorten(escape(m.FailedTasks[0].name+": "+m.FailedTasks[0].Error), longest)
	} else if m.Error != "" {
		text += "\n" + shorten(escape(m.Error), longest)
	}
	return map[string]any{
		"text": text, "blocks": append(blocks, map[string]any{"type": "section", "text": link}),
		"mrkdwn": false, "parse": "none", "unfurl_links": false, "unfurl_media": false,
	}
}
