package lua

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"time"
)

const (
	// replyLimit is a backstop, with room for a worker to start on a busy
	// machine: a worker enforces the real limits itself.
	replyLimit = 30 * time.Second
	// outputLimit is how much of what one run prints is kept.
	outputLimit = 64 << 10
)

// process is the parent's end of a worker.
type process struct {
	cmd    *exec.Cmd
	marker []byte
	stdin  io.Writer
	pipe   *os.File
	lines  *bufio.Reader
}

func startProcess() (*process, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	marker := rand.Text()
	cmd := exec.Command(program, workerFlag, marker)
	// Garbage must not count towards the limit. Set this way, it also overrides whatever the program does about it.
	cmd.Env = append(os.Environ(), "GOMEMLIMIT="+strconv.Itoa(memoryLimit*3/4))
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	cmd.Stdout, cmd.Stderr = writer, writer
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	return &process{cmd: cmd, marker: []byte(marker), stdin: stdin, pipe: reader, lines: bufio.NewReader(reader)}, nil
}

// ask sends one encoded request, and returns the reply and what the script
// printed. After an error the process is of no more use.
func (p *process) ask(ctx context.Context, encoded []byte) (answer reply, output []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, replyLimit)
	defer cancel()
	disarm := context.AfterFunc(ctx, p.kill)
	if _, err = p.stdin.Write(encoded); err == nil {
		answer, output, err = p.readReply()
	}
	if killed := !disarm(); killed {
		err = errors.New(causeTime)
	} else if err != nil {
		err = causeOfDeath(output)
	}
	return answer, output, err
}

func (p *process) readReply() (answer reply, output []byte, err error) {
	for {
		line, err := p.lines.ReadSlice('\n')
		if start, found := bytes.CutPrefix(line, p.marker); found {
			encoded := bytes.Clone(start)
			if errors.Is(err, bufio.ErrBufferFull) {
				rest, _ := p.lines.ReadBytes('\n') // a cut reply fails to decode below
				encoded = append(encoded, rest...)
			}
			err = json.Unmarshal(encoded, &answer)
			return answer, bytes.TrimSuffix(output, []byte("\n")), err
		}
		if len(output) < outputLimit {
			output = append(output, line...)
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return reply{}, output, err
		}
	}
}

// causeOfDeath reads the last words of a worker that ended with no reply.
func causeOfDeath(output []byte) error {
	for line := range bytes.Lines(output) {
		cause, fatal := bytes.CutPrefix(line, []byte("fatal error: "))
		switch {
		case fatal && bytes.Contains(cause, []byte("memory")):
			return errors.New(causeMemory)
		case fatal:
			return fmt.Errorf("the script crashed the interpreter: %s", bytes.TrimSpace(cause))
		}
	}
	return errors.New("the script ended the process that ran it")
}

// kill also closes the pipe, which a program that the script started may still hold.
func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have exited already
	_ = p.pipe.Close()
}

func (p *process) stop() {
	p.kill()
	_ = p.cmd.Wait() // reports only the kill
}
