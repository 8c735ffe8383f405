package timetable

import (
	"sort"
	"time"

	"github.com/pintail-data/pintail/internal/model"
)

// lateness is how long after its time a slot still counts as not missed.
const lateness = 5 * time.Minute

// nextListed is Next for a schedule whose slots are listed.
func nextListed(s model.Schedule, last Slot, now time.Time) (Slot, bool) {
	slots := slotsAfter(s.Listed.Slots, last.LogicalDate)
	if due := sort.Search(len(slots), func(i int) bool { return slots[i].RunAfter.After(now) }); !s.Catchup && due > 0 {
		if slots = slots[due-1:]; s.Listed.SkipsMissed && now.Sub(slots[0].RunAfter) > lateness {
			slots = slots[1:]
		}
	}
	if len(slots) == 0 {
		return Slot{}, false
	}
	return slots[0], true
}

func slotsUpTo(slots []Slot, date time.Time) []Slot {
	return slots[:sort.Search(len(slots), func(i int) bool { return slots[i].LogicalDate.After(date) })]
}

func slotsAfter(slots []Slot, date time.Time) []Slot { return slots[len(slotsUpTo(slots, date)):] }
