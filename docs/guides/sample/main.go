// Sample writes the small, made-up data sets that the guides use.
//
// Usage:
//
//	go run ./docs/guides/sample DIR
//
// It writes the same files on every run. This folder's test follows each guide on them.
package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: sample DIR")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

// write puts every data set in dir, which it makes if need be.
func write(dir string) error {
	for _, generate := range []func(*set){tickets, products, help, readings, stories, questions, photos, customers} {
		s := &set{Rand: rand.New(rand.NewPCG(1, 2)), files: map[string][]byte{}}
		generate(s)
		for name, text := range s.files {
			path := filepath.Join(dir, name)
			if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
				return err
			}
			if err := os.WriteFile(path, text, 0o666); err != nil {
				return err
			}
		}
	}
	return nil
}

// A set is the files of one data set, and the random numbers that they are made from.
type set struct {
	*rand.Rand
	files map[string][]byte
}

// line adds a line to the named file.
func (s *set) line(file, format string, args ...any) {
	s.files[file] = fmt.Appendf(s.files[file], format+"\n", args...)
}

// pick returns one of the choices, which have bars between them.
func (s *set) pick(choices string) string {
	list := strings.Split(choices, "|")
	return list[s.IntN(len(list))]
}

// tickets makes requests to a bank, each labelled with the team that should answer it.
func tickets(s *set) {
	teams := []struct{ name, subjects, troubles string }{
		{"cards", "my card|the new card|my debit card", "has not arrived|was stolen|is lost|was declined"},
		{"transfers", "my transfer|the wire|a payment abroad", "has not arrived|is pending|bounced|was declined"},
		{"login", "my password|the app|my passcode", "is locked|is lost|has expired|does not work"},
		{"refunds", "my refund|the money back|a chargeback", "is pending|is too small|was refused|is late"},
	}
	ticket := func() (label, text string) {
		team := teams[s.IntN(len(teams))]
		opening := s.pick("hello,|good morning,|sorry to bother you, but|I am writing because|once again")
		closing := s.pick("please help|what can I do?|thank you|call me today|this is urgent")
		return team.name, fmt.Sprintf("%s %s %s, %s", opening, s.pick(team.subjects), s.pick(team.troubles), closing)
	}
	for i := range 160 {
		label, text := ticket()
		if i%40 == 39 { // Real labels are sometimes wrong.
			label = teams[s.IntN(len(teams))].name
		}
		s.line("tickets.tsv", "%s\t%s", label, text)
	}
	for range 80 {
		label, text := ticket()
		s.line("tickets-test.tsv", "%s\t%s", label, text)
	}
	s.line("archive.csv", "id,label,region,text")
	for i := range 100 {
		label, text := ticket()
		s.line("archive.csv", "t%d,%s,%s,%q", i+1, label, s.pick("eu|us"), text)
	}
	for range 100 { // These also have a tag for what they say of their urgency.
		label, text := ticket()
		if strings.HasSuffix(text, "today") || strings.HasSuffix(text, "urgent") {
			label += "|urgent"
		}
		s.line("tagged.tsv", "%s\t%s", label, text)
	}
	s.line("new-tagged.txt", "hello, my card was stolen, call me today")
	s.line("new-tagged.txt", "good morning, the wire is pending, thank you")
	s.line("new.txt", "hello, my card was stolen, please help")
	s.line("new.txt", "good morning, the wire is pending, thank you")
	s.line("new.txt", "will it rain in Lisbon tomorrow?")
}

// products makes a shop's catalogue, and another shop's names for the same things.
func products(s *set) {
	// The first word of each pair is the catalogue's, and the second is the other shop's.
	kinds := [][2]string{
		{"sofa", "couch"}, {"rug", "carpet"}, {"wardrobe", "closet"},
		{"cushion", "pillow"}, {"curtain", "drape"}, {"lamp", "light"},
	}
	colours := [][2]string{
		{"red", "crimson"}, {"blue", "navy"}, {"grey", "slate"}, {"white", "ivory"}, {"green", "olive"},
	}
	s.line("documents.tsv", "id\ttext")
	for _, part := range []string{"train", "test"} {
		s.line("queries-"+part+".tsv", "id\ttext")
		s.line("pairs-"+part+".tsv", "query\tdocument")
	}
	id := 0
	for _, brand := range []string{"Alder", "Birch", "Cedar", "Hazel", "Maple"} {
		for _, kind := range kinds {
			for _, colour := range colours {
				id++
				part := s.pick("train|train|test")
				s.line("documents.tsv", "d%d\t%s %s %s", id, brand, colour[0], kind[0])
				s.line("queries-"+part+".tsv", "q%d\t%s in %s by %s", id, kind[s.IntN(2)], colour[s.IntN(2)], brand)
				s.line("pairs-"+part+".tsv", "q%d\td%[1]d", id)
			}
		}
	}
}

// help makes a shop's help pages, of which the manual is long, and a list of its parts.
func help(s *set) {
	s.line("help/refunds.md", "# Refunds\n\nReturn any item within 30 days, and we will refund the full price.")
	s.line("help/delivery.md", "# Delivery\n\nParcels leave our warehouse on weekdays, and arrive in three days.")
	s.line("help/account.md", "# Your account\n\nChoose Reset on the sign-in page if you forget your password.")
	for step := range 24 {
		s.line("help/manuals/sofa.md", "Step %d. %s the %s, and %s.", step+1, s.pick("Unpack|Turn|Lift|Attach"),
			s.pick("frame|left arm|right arm|seat"), s.pick("tighten its bolts|check that it is level"))
	}
	s.line("help/manuals/sofa.md", "\nA worn hinge is replaced by part HX-2291.")
	s.line("parts.csv", "id,shelf,price,added,text")
	for i, part := range []string{
		"steel hinge for a folding sofa", "oak leg for a sofa", "brass hinge for a wardrobe door", "linen lamp shade",
		"spring for a sofa seat", "wool cushion cover",
	} {
		s.line("parts.csv", "p%d,%c,%d,2024-0%[1]d-15,%[4]s", i+1, 'a'+i%3, 4+5*i, part)
	}
}

// readings makes a table of five readings from each of many pumps. A pump's load moves
// every sensor far more than its fault does, so the raw distance mostly compares loads.
func readings(s *set) {
	faults := []struct {
		name   string
		effect [5]float64
	}{
		{"sound", [5]float64{}},
		{"bearing", [5]float64{2, 0, 0, 3, 0}},
		{"leak", [5]float64{0, -3, -2, 0, 0}},
		{"blockage", [5]float64{0, 2, -3, 0, 1}},
	}
	pump := 0
	add := func(file string, pumps int) {
		s.line(file, "pump,fault,heat,pressure,flow,vibration,current")
		for range pumps {
			pump++
			fault := faults[pump%len(faults)]
			for range 5 {
				load, cells := 50+15*s.NormFloat64(), ""
				for _, effect := range fault.effect {
					cells += fmt.Sprintf(",%.1f", load+effect+s.NormFloat64())
				}
				s.line(file, "p%d,%s%s", pump, fault.name, cells)
			}
		}
	}
	add("readings.csv", 32)
	add("readings-test.csv", 40)
}

// stories makes sentences in which each animal has its own food and its own home.
func stories(s *set) {
	animals := [][3]string{{"fox", "hens", "den"}, {"owl", "mice", "tree"}, {"bear", "fish", "cave"}}
	add := func(file string, lines int) {
		for range lines {
			animal := animals[s.IntN(len(animals))]
			s.line(file, "the %s %s eats %s and sleeps in a %s", s.pick("old|young"), animal[0], animal[1], animal[2])
		}
	}
	add("story.txt", 1500)
	add("story-valid.txt", 100)
	add("story-test.txt", 100)
}

// questions makes news of takeovers in the CNN/DailyMail layout, with a file for each question.
func questions(s *set) {
	names := []string{"Acme", "Bolt", "Crane", "Delta"}
	add := func(folder string, count int) {
		for i := range count {
			file, firm := fmt.Sprintf("news/%s/%d.question", folder, i+1), s.Perm(len(names))
			s.line(file, "@entity%d said that @entity%d will buy @entity%d , a rival of @entity%d .",
				firm[0], firm[1], firm[2], firm[3])
			if s.IntN(2) == 0 {
				s.line(file, "@placeholder will buy @entity%d\n@entity%d", firm[2], firm[1])
			} else {
				s.line(file, "@entity%d will buy @placeholder\n@entity%d", firm[1], firm[2])
			}
			for id, name := range names {
				s.line(file, "@entity%d:%s", id, name)
			}
		}
	}
	add("training", 160)
	add("validation", 20)
	add("test", 20)
}
