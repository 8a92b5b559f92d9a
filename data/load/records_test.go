package load_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
)

func TestRecordsAreReadAsTheyAreWritten(t *testing.T) {
	const want = "[{name [Ann Lee Bob Ray]} {phone [0123456789012 N/A]}]"
	for text, names := range map[string]string{
		"name,phone\nAnn Lee,0123456789012\nBob Ray,N/A\n":                                                     "[]",
		"\ufeffCustomers;;\r\n\r\nID;name;phone\r\na;Ann Lee;0123456789012\r\n;;\r\nb;Bob Ray;N/A\r\n":         "[a b]",
		"id\tname\tphone\nx\tAnn Lee\t0123456789012\nx\tBob Ray\tN/A\n":                                        "[]",
		",name,phone\n0,Ann Lee,0123456789012\n1,Bob Ray,N/A\n":                                                "[0 1]",
		"customer_id,name,phone\nk,Ann Lee,0123456789012\nq,Bob Ray,N/A\n":                                     "[k q]",
		`{"id":7,"name":"Ann Lee","phone":"0123456789012"}` + "\n" + `{"id":9,"name":"Bob Ray","phone":"N/A"}`: "[7 9]",
	} {
		r, err := load.ReadRecords(strings.NewReader(text), "file", data.ReadOptions{})
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if fmt.Sprint(r.Texts) != want || fmt.Sprint(r.RowNames()) != names {
			t.Errorf("%q: got %v, named %v", text, r.Texts, r.RowNames())
		}
	}
}

func TestATableOfWordsHasItsHeader(t *testing.T) {
	for text, rows := range map[string]int{
		"name,town\nAnn Lee,Ely\nBob Ray,Derby\n": 2, "Ann Lee,Ely\nBob Ray,Ely\n": 2, "Acme Ltd\nAcme, Inc\nBolt\n": 3,
		"name,address1,town\nAnn Lee,Mill Lane,Ely\nBob Ray,The Green,Derby\n": 2, "item1,Bolt\nitem2,Nut\n": 2,
	} {
		r, err := load.ReadRecords(strings.NewReader(text), "file", data.ReadOptions{})
		if err != nil || r.Len() != rows {
			t.Errorf("%q: got %v and %v, want %d rows", text, r, err, rows)
		}
	}
}
