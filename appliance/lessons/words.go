package lessons

// Words returns what the terminal and the console say around the lessons, by name.
func Words() map[string]Text {
	both := func(english, korean string) Text { return Text{English: english, Korean: korean} }
	return map[string]Text{
		"lessons":  both("Lessons", "강의"),
		"about":    both("Each lesson runs in a lab of its own, in memory, so nothing that you do there touches your data.", "강의마다 메모리에 실습 환경을 따로 띄우므로, 여기서 무엇을 해도 내 데이터에는 영향이 없습니다."),
		"done":     both("done", "완료"),
		"step":     both("Step", "단계"),
		"predict":  both("Predict", "예상해 보기"),
		"right":    both("You predicted it.", "예상이 맞았습니다."),
		"wrong":    both("Not quite. The answer is:", "예상과 다릅니다. 정답:"),
		"exercise": both("Exercise", "연습 문제"),
		"given":    both("The exercise has a new lab, in which this has run:", "연습 문제는 새 실습 환경에서 풉니다. 다음 명령은 이미 실행되어 있습니다."),
		"hint":     both("Hint", "힌트"),
		"answer":   both("One answer", "예시 답안"),
		"passed":   both("That works. The lesson is done.", "정답입니다. 이 강의를 마쳤습니다."),
		"failed":   both("Not yet.", "아직 정답이 아닙니다."),
		"evidence": both("What the check ran and saw", "채점에 쓴 명령과 그 결과"),
		"finished": both("You have done every lesson.", "모든 강의를 마쳤습니다."),

		// The terminal's.
		"choose":    both("Type a lesson's number, Enter for %d, or q to leave: ", "강의 번호를 입력하세요 (Enter: %d번, q: 끝내기): "),
		"toRun":     both("Press Enter to run it. ", "Enter를 누르면 실행합니다. "),
		"toGoOn":    both("Press Enter to go on, or q to leave. ", "Enter를 누르면 계속하고, q를 입력하면 끝냅니다. "),
		"yourGuess": both("Your guess, 1 to %d: ", "예상한 번호 (1~%d): "),
		"noAnswer":  both("There are no more hints. Type `answer` to see one answer.", "힌트는 여기까지입니다. `answer`를 입력하면 예시 답안을 볼 수 있습니다."),
		"restarted": both("The lab is as it was at the start of the exercise.", "실습 환경을 연습 문제의 처음 상태로 되돌렸습니다."),
		"tryAgain":  both("Your lab is as you left it. Go on from there, or type `reset` to start again.", "실습 환경은 채점 전 그대로입니다. 이어서 풀거나, `reset`을 입력해 처음부터 다시 하세요."),
		"help": both(
			"Type SQL or commands, as in the steps. When you are ready, type `check`. You can also type `hint`, `task`, `reset`, `answer`, `skip` or `quit`.",
			"앞 단계에서처럼 SQL이나 명령을 입력하고, 다 되면 `check`를 입력하세요. `hint`(힌트), `task`(문제 다시 보기), `reset`(처음부터), `answer`(예시 답안), `skip`(건너뛰기), `quit`(끝내기)도 쓸 수 있습니다."),

		// The console's.
		"run":        both("Run", "실행"),
		"check":      both("Run and check", "실행하고 채점"),
		"yourAnswer": both("Your answer", "내 답안"),
		"afresh":     both("Write SQL or commands, as in the steps. Each run starts afresh, so write the whole answer here.", "앞 단계에서처럼 SQL이나 명령을 쓰세요. 실행할 때마다 처음 상태에서 시작하므로 답안 전체를 여기에 적으세요."),
		"toExercise": both("Skip to the exercise", "연습 문제로 건너뛰기"),
		"next":       both("Next lesson", "다음 강의"),
	}
}
