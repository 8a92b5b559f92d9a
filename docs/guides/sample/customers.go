package main

import (
	"fmt"
	"strings"
)

// customers makes a table of people in which some come twice, and a second table that has some of them.
func customers(s *set) {
	s.line("customers.csv", "id,name,street,town,born,phone")
	s.line("true-clusters.csv", "id,person")
	s.line("members.csv", "member_id,birthday,full name,city,address")
	rows := 0
	for person := range 300 {
		name := s.pick("Ana|Ben|Chloe|Dev|Elif|Femi|Greta|Hugo|Ines|Jon|Kira|Liam|Mei|Noor|Omar|Petra") + " " +
			s.pick("Al|Bar|Cor|Dun|El|Fair|Gold|Hal|Kin|Lang|Mor|Red") + s.pick("den|ford|ley|man|ton|well|wood")
		street := fmt.Sprint(1+s.IntN(90), " ", s.pick("Mill|Church|Station|Park|Orchard|Bridge|Castle|Harbour"),
			s.pick(" Road| Street| Lane"))
		town, phone := s.pick("Ashby|Brigg|Corby|Derby|Ely|Filey"), fmt.Sprintf("555-%04d", s.IntN(10000))
		year, month, day := 1950+s.IntN(55), 1+s.IntN(12), 1+s.IntN(28)
		add := func(cells ...string) {
			rows++
			s.line("customers.csv", "c%d,%s", rows, strings.Join(cells, ","))
			s.line("true-clusters.csv", "c%d,%d", rows, person)
		}
		born := fmt.Sprintf("%d-%02d-%02d", year, month, day)
		add(name, street, town, born, phone)
		if person%4 == 0 {
			shortened := strings.NewReplacer("Road", "Rd", "Street", "St").Replace(street)
			add(s.pick(s.mistype(name)+"|"+strings.ToUpper(name)), shortened, town, s.pick(born+"|"), s.pick(phone+"|"))
		}
		if person%10 == 1 {
			s.line("members.csv", "m%d,%d/%d/%d,%s,%s,%s", person, day, month, year, s.mistype(name), town, street)
		}
	}
}

// mistype swaps two letters near the end of a text.
func (s *set) mistype(text string) string {
	at := len(text) - 2 - s.IntN(3)
	return text[:at] + text[at+1:at+2] + text[at:at+1] + text[at+2:]
}
