"""English function words.

The published English lists also remove words such as `state`, `work`, `fire` and `computer`, which
are what topics are made of. The fragments are what is left of contractions and of ordinals (`15th`).
"""

_WORDS = """
a an the this that these those each every either neither another other others such same both all
any some no none few fewer less least many much more most several enough own
i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself
she her hers herself it its itself they them their theirs themselves one ones oneself
anybody anyone anything everybody everyone everything nobody nothing somebody someone something
who whom whose which what whoever whichever whatever when whenever where wherever why how however
be am is are was were been being have has had having do does did doing done
can cannot could may might must ought shall should will would
become becomes became becoming get gets got getting gotten go goes let make makes made put
seem seems seemed seeming say says said
ain aren couldn didn doesn don hadn hasn haven isn ll mustn needn re shan shouldn ve wasn weren won
wouldn d m s t cant didnt doesnt dont im isnt ive thats wont
about above across after against along alongside amid among amongst around as at before behind
below beneath beside besides between beyond by despite down during except for from in inside into
like near of off on onto out outside over per since than through throughout till to toward towards
under underneath unlike until unto up upon via with within without
and or nor but yet so because although though if unless whether while whilst whereas once
not never ever always often sometimes usually again already still now then soon ago
here there anywhere everywhere nowhere somewhere elsewhere away back together
also too very quite rather just only even almost really actually simply merely mostly well
perhaps maybe indeed else instead otherwise anyway somehow somewhat further furthermore moreover
nevertheless nonetheless meanwhile hence thus therefore accordingly namely
hereby herein herewith heretofore hereafter thereby therein thereof thereto thereafter thereupon
whereby wherein whereupon former latter next last
two three four five six seven eight nine ten first second third nd rd th
yes oh ok etc eg ie mr mrs ms
"""
STOP_WORDS = frozenset(_WORDS.split())
