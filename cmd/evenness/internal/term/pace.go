package term

import "time"

// An estimate of the time left needs at least this many advances, over at least this long.
const (
	minAdvances = 3
	minMeasured = 2 * time.Second
)

// pace measures how fast a job advances. The clock starts at the first advance, so that neither
// the time to prepare nor the steps before a checkpoint count. It starts again if the total
// changes or the count falls, which is a new stage with a speed of its own.
type pace struct {
	done, total int
	advances    int       // in this stage
	first       int       // the steps that were done after its first advance
	began       time.Time // and when that was
}

func (p *pace) record(done, total int, now time.Time) {
	switch {
	case total != p.total || done < p.done:
		p.advances = 0
	case done > p.done:
		p.advances++
		if p.advances == 1 {
			p.first, p.began = done, now
		}
	}
	p.done, p.total = done, total
}

// timeLeft returns the time to finish at the measured speed, and false if too little is measured.
func (p *pace) timeLeft(now time.Time) (time.Duration, bool) {
	measured := now.Sub(p.began)
	if p.advances <= minAdvances || measured < minMeasured {
		return 0, false
	}
	return time.Duration(float64(measured) * float64(max(0, p.total-p.done)) / float64(p.done-p.first)), true
}
