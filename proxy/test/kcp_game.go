// A small game on kcp-go: kcp_game message|stream|lossy SERVER_ADDRESS ENTRANCE
//
// Server and client send each other moves, and it exits 0 if every one arrives faithful. Outside
// the lossy mode every tenth move is too long for one segment.
package main

import (
	"bytes"
	"encoding/binary"
	"io"
	"log"
	"math"
	"math/rand"
	"os"
	"time"

	kcp "github.com/xtaci/kcp-go"
)

const ticks = 120

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// move is game.Move in protobuf's wire format.
func move(mode string, tick int, x float32) []byte {
	message := binary.LittleEndian.AppendUint32([]byte{0x08, byte(tick), 0x15}, math.Float32bits(x))
	if mode != "lossy" && tick%10 == 0 {
		padding := make([]byte, 3000)
		rand.New(rand.NewSource(int64(tick))).Read(padding)
		message = append(append(message, 0x7a, 0xb8, 0x17), padding...)
	}
	if mode == "stream" {
		return append(binary.LittleEndian.AppendUint16(nil, uint16(len(message))), message...)
	}
	return message
}

func play(mode string, session *kcp.UDPSession, done chan<- bool) {
	session.SetStreamMode(mode == "stream")
	session.SetNoDelay(1, 10, 2, 1)
	must(session.SetDeadline(time.Now().Add(60 * time.Second)))
	go func() {
		for tick := 1; tick <= ticks; tick++ {
			_, err := session.Write(move(mode, tick, float32(tick)+0.25))
			must(err)
			time.Sleep(5 * time.Millisecond)
		}
	}()
	for tick := 1; tick <= ticks; tick++ {
		expected := move(mode, tick, float32(tick)+0.25)
		if mode == "lossy" {
			expected = move(mode, tick, float32(tick))
		}
		got := make([]byte, len(expected))
		_, err := io.ReadFull(session, got)
		must(err)
		if !bytes.Equal(got, expected) {
			log.Fatalf("move %d arrived as %x", tick, got)
		}
	}
	done <- true
}

func main() {
	mode, done := os.Args[1], make(chan bool)
	listener, err := kcp.ListenWithOptions(os.Args[2], nil, 0, 0)
	must(err)
	client, err := kcp.DialWithOptions(os.Args[3], nil, 0, 0)
	must(err)
	go play(mode, client, done)
	must(listener.SetDeadline(time.Now().Add(60 * time.Second)))
	server, err := listener.AcceptKCP()
	must(err)
	go play(mode, server, done)
	<-done
	<-done
}
