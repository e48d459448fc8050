// Generated from labextension/src by make bundles. Do not edit.
var Le=Symbol.for("jupyter-arraymem:host"),Oe=globalThis;function te(t){return Oe[Le]?.(t)}function ne(t,e){let n=null,r=!1,s=(m,d)=>{(d==="restarting"||d==="autorestarting"||d==="dead")&&(n=null,e(d==="dead"?"dead":"restarted"))},a=(m,d)=>{let u=["restarting","autorestarting","dead"].includes(t.status);(d==="connected"?r:!r&&!u)&&(r=!r,e(r?"lost":"found"))},o=(m,{header:d,parent_header:u})=>{if(d.msg_type==="status"&&"msg_id"in u){let c=n!==null&&n!==d.session;n=d.session,c&&e("restarted")}},l=()=>e("dead");return t.statusChanged.connect(s),t.connectionStatusChanged.connect(a),t.iopubMessage.connect(o),t.disposed.connect(l),()=>{t.statusChanged.disconnect(s),t.connectionStatusChanged.disconnect(a),t.iopubMessage.disconnect(o),t.disposed.disconnect(l)}}var T=class extends Error{},P=class{constructor(e){this.send=e;this.waiting=new Map;this.prefix=Math.random().toString(36).slice(2);this.count=0}request(e,n){let r=`${this.prefix}-${++this.count}`;return new Promise((s,a)=>{this.send({...n,id:r,action:e}),this.waiting.set(r,{resolve:s,reject:a})})}receive(e){let{id:n,result:r,error:s}=e??{},a=typeof n=="string"?this.waiting.get(n):void 0;this.waiting.delete(n),typeof s=="string"?a?.reject(new Error(s)):a?.resolve(r)}abandonRequests(){this.waiting.forEach(e=>e.reject(new T)),this.waiting.clear()}};var A=class{constructor(e,n){this.refresh=e;this.leastWaitMs=n;this.previous=0;this.seconds=0;this.finishedAt=0}get notice(){return this.rest===0?null:`This heap is slow to walk (${this.seconds.toFixed(1)} s), so the report refreshes less often: every ${Math.ceil(this.rest)} s at most. \u21BB refreshes at once.`}record(e){this.seconds=e>1?e:Math.min(e,this.previous),this.previous=e,this.finishedAt=performance.now()}request(){this.cancel();let e=Math.max(this.finishedAt+this.rest*1e3-performance.now(),this.leastWaitMs);e>0?this.timer=setTimeout(this.refresh,e):this.refresh()}cancel(){clearTimeout(this.timer)}reset(){this.cancel(),this.previous=this.seconds=0}get rest(){return this.seconds>.5?this.seconds*10:0}};var re="%pip install --upgrade jupyter-arraymem",Ne={"no document":"Open a notebook or a console to see its arrays.",none:"This document has no kernel. Select a Python kernel to see its arrays.",dead:"The kernel has stopped. Restart it to see its arrays.",gone:"Its kernel has gone. Run the cell again for current figures.","not python":"This kernel is not Python. Switch to a Python kernel to see its arrays.","not installed":`This kernel cannot load jupyter-arraymem. Install the package: ${re}`,outdated:`This kernel's jupyter-arraymem is too old. Upgrade it, then restart the kernel: ${re}`,unloaded:"The extension was unloaded. To go on: %load_ext jupyter_arraymem"},He=["none","dead","gone","unloaded"];function N(t=null){return{status:{kind:"old",now:null},page:t,cells:t?.cells??[],message:null}}function ie(t,e){switch(e.kind){case"restarted":return N();case"connecting":return N(t.page);case"lost":return{...t,status:{kind:"connection lost",now:null},message:null};case"absent":{let{cause:n}=e,r=He.includes(n)?t.page:null;return{...N(r),status:{kind:"no kernel",now:null,cause:n}}}case"news":return ae(t,e.news);case"page":{let{page:n}=e,r=t.message?.kind==="failure"?null:t.message;return ae({...t,page:n,message:r},{moment:n.moment,cells:n.cells})}case"message":{let{status:n}=t,r=e.message?.kind==="failure"&&n.kind==="live";return{...t,status:r?{kind:"old",now:n.now}:n,message:e.message}}}}function ae(t,{moment:e,gauges:n,seconds:r=0,cells:s}){let{status:a,page:o}=t,l=a.now?.revision===e.revision&&a.now.running===e.running,m=l&&a.kind==="busy"?a.readings:null;return{status:e.running?{kind:"busy",now:e,readings:n?{gauges:n,seconds:r}:m}:{kind:o?.moment.revision===e.revision?"live":"old",now:e},page:o,cells:s??t.cells,message:l?t.message:null}}function x({status:t}){return t.now!==null}function z(t){return x(t)&&t.status.kind!=="busy"}function B({cell:t,time:e}){let n=new Date(e*1e3),r=n.toDateString()===new Date().toDateString(),s=n.toLocaleString([],{timeStyle:"short",dateStyle:r?void 0:"medium"});return t===null?s:`cell ${t}, ${s}`}function se({status:t,page:e}){let n=e?`As of ${B(e.moment)}.`:"";switch(t.kind){case"live":return e?.summary??"";case"busy":return`A cell is running. ${e?`The rows are as of ${B(e.moment)}.`:""}`.trim();case"old":return t.now&&e?`${n} The kernel has moved on.`:`${n} Waiting for the kernel\u2026`.trim();case"no kernel":return`${n} ${Ne[t.cause]}`.trim();case"connection lost":return`${n} The connection to the server is lost.`.trim()}}var _=class{constructor(e){this.options=e;this.query=()=>{throw new Error("The session has no view.")};this.onChange=()=>{};this.request=null;this.isOwed=!1;this.channel=new P(n=>e.send(n)),this.pace=new A(()=>this.refresh(),e.settleMs),this.state=N(e.page)}get isWaiting(){return this.request!==null||this.isOwed&&x(this.state)}dispatch(e){["connecting","restarted","lost","absent"].includes(e.kind)&&(this.request=null,this.channel.abandonRequests(),this.pace.reset()),this.state=ie(this.state,e),this.onChange()}receive(e){e?.moment?this.hear(e,this.options.follows()):this.channel.receive(e)}async greet(){await this.channel.request("ping",{}).then(e=>this.hear({moment:e},!1),()=>{})}want(){this.isOwed=!0,x(this.state)&&this.state.status.kind!=="busy"&&this.refresh(),this.onChange()}refresh(){this.pace.cancel(),this.request||this.ask()}hear(e,n){this.dispatch({kind:"news",news:e});let{status:r,page:s}=this.state;r.kind==="busy"?this.pace.cancel():this.isOwed||e.moment.frees!==s?.moment.frees?this.refresh():r.kind==="old"&&n&&this.pace.request()}async ask(){let e=this.request={};this.isOwed=!1,this.onChange();let n=await this.channel.request("page",{query:this.query()}).then(r=>r.moment?{kind:"page",page:r}:{kind:"absent",cause:"outdated"},r=>r instanceof T?null:{kind:"message",message:{kind:"failure",text:r.message}});n&&this.request===e&&(this.request=null,this.pace.cancel(),this.pace.record(n.kind==="page"?n.page.seconds??0:0),this.dispatch(n),this.isOwed&&this.want())}};function i(t,{onclick:e,...n},...r){let s=document.createElement(t);for(let[a,o]of Object.entries(n))(typeof o=="string"||o===!0)&&s.setAttribute(a,o===!0?"":o);return s.onclick=e??null,s.append(...le(r)),s}function f(t,...e){return i("button",{type:"button",...t},...e)}function v(t,e,...n){return f({...e,onclick:s=>{s.stopPropagation(),t&&e.onclick?.(s)},"aria-disabled":!t&&"true"},...n)}function y(t,e){return`${(100*t/(e||1)).toFixed(2)}%`}function $(t,...e){let n=le(e),r=[...t.childNodes],s=n.map(a=>{let o=r.findIndex(m=>oe(m)===oe(a)),[l]=o<0?[]:r.splice(o,1);return l?Pe(l,a):a});r.forEach(a=>a.remove()),s.forEach((a,o)=>{t.childNodes[o]!==a&&t.insertBefore(a,t.childNodes[o]??null)})}function le(t){return t.flat().filter(e=>!!e).map(e=>typeof e=="string"?document.createTextNode(e):e)}function oe(t){return`${t.nodeName} ${t instanceof HTMLElement?t.dataset.key??"":""}`}function Pe(t,e){if(t instanceof HTMLElement&&e instanceof HTMLElement){for(let n of t.getAttributeNames().filter(r=>!e.hasAttribute(r)))t.removeAttribute(n);for(let{name:n,value:r}of e.attributes)t.getAttribute(n)!==r&&t.setAttribute(n,r);t.onclick=e.onclick,$(t,[...e.childNodes])}else t.nodeValue!==e.nodeValue&&(t.nodeValue=e.nodeValue);return t}function j(t){return i("span",{class:`am-swatch am-fill-${t}`,"aria-hidden":"true"})}function D(){return i("span",{class:"am-badge",title:"Has grown in cell after cell"},"\u2197 growing")}function C(t,e,n="disclosure"){return f({class:"am-disclosure","data-key":n,"aria-expanded":String(t),"aria-label":e})}function q(t,e,n){if(e===null||!n.host)return t;let r=()=>n.reveal(e);return v(!0,{class:"am-link",title:`Go to cell ${e}`,onclick:r},t)}function R({page:t,size:e,total:n},r,s,a=""){if(n<=e)return null;let o=Math.min((t+1)*e,n),l=(m,d,u,c)=>v(c,{class:"am-small","data-key":d,"aria-label":`${d} ${r}`,onclick:()=>s(u)},m);return i("div",{class:"am-pager am-muted","data-key":"pager"},l("\u2039","Previous",t-1,t>0),i("span",{},`${t*e+1}\u2013${o} of ${n.toLocaleString("en")}${a}`),l("\u203A","Next",t+1,o<n))}function k({state:t}){let e=t.status.kind==="busy"?"the cell to end":"the kernel",n=x(t)?`Waiting for ${e}\u2026`:"This needs the kernel.";return i("div",{class:"am-muted am-note"},n)}function G(t,e){let n=Math.max(1,...t);return Math.max(n,...e.map(r=>r&&n>=.25*r?r:0))}function ce({devices:t,process:e,gauges:n}){let r=o=>n.find(l=>l.label===o)?.limit??null,s=[...t.map(o=>Ae(o,r(o.name))),...e?[Be(e,r("process"))]:[]],a=G(s.map(({segments:o})=>o.reduce((l,{nbytes:m})=>l+m,0)),s.map(o=>o.limit));return s.map(o=>ze(o,a))}function Ae(t,e){let n={fill:"unknown",label:"In use, but in no array",size:""};return{name:t.name,figure:[i("strong",{},t.size),i("span",{class:"am-muted"}," in arrays")],segments:[...t.parts.map(r=>({...r,fill:r.holder})),...t.unexplained>0?[{...n,nbytes:t.unexplained}]:[]],limit:e,remarks:[t.allocator,t.peak,t.driver]}}function Be({size:t,parts:e,peak:n},r){let s=e.map(a=>({...a,fill:`part-${a.name}`}));return{name:"process",figure:[i("strong",{},t)],segments:s,limit:r,remarks:[n]}}function ze({name:t,figure:e,segments:n,limit:r,remarks:s},a){let o=n.filter(d=>d.size),l=o.map(({label:d,size:u})=>`${d} ${u}`).join(", "),m=Math.min(r??a,a);return i("section",{class:"am-device","data-key":`bar ${t}`},i("div",{class:"am-spread"},i("strong",{},t),i("span",{},e)),i("div",{class:"am-bar",style:`width: ${y(m,a)}`,role:"img","aria-label":`${t}: ${l}`},n.map(({fill:d,label:u,nbytes:c,size:p})=>i("span",{class:`am-fill-${d}`,style:`width: ${y(c,m)}`,title:p?`${u}: ${p}`:u}))),i("div",{class:"am-legend"},o.map(({fill:d,label:u,size:c})=>i("span",{},j(d),i("span",{class:"am-muted"},u),c))),s.map(d=>d&&i("div",{class:"am-muted am-remark"},d)))}var _e=8,je=1.25;function de(t){let{status:e,page:n,cells:r}=t.state,s=e.kind==="busy"?e.readings:null,a=s?.gauges??n?.gauges??[],o=a.find(p=>p.device===t.expansion.device)??De(a);if(!o||!(s||r.length))return null;let l=[o.nbytes,...o.points,...r.map(p=>p.uses[o.device]?.peak??0)],m=je*G(l,[o.limit]),d=r.reduce((p,g)=>(g.nbytes??-1)>(p?.nbytes??-1)?g:p,null),u=Math.ceil(r.length/(_e-(s?3:0))),c=s!==null||e.kind==="live";return i("section",{class:`am-chart ${c?"":"am-dated"}`,"data-key":"chart","aria-label":"Chart"},i("div",{class:"am-gauges"},a.map(p=>qe(p,p===o,t))),i("div",{class:"am-plot"},Ge(o,m),r.map((p,g)=>{let h=(r.length-1-g)%u===0;return Fe(p,o,m,d?.nbytes??0,h,t)}),s&&We(o,m,e.now?.cell??null,s.seconds)),i("div",{class:"am-legend am-muted"},o.course&&i("span",{class:"am-course"},o.course),r.length>0&&[F("after","after each cell"),F("peak","peak"),F("arrays",d?`arrays, up to ${d.size}`:"arrays")],r.some(p=>p.nbytes===null)&&F("unmeasured","not measured")),!!n?.growing.length&&i("div",{class:"am-growing"},D(),i("code",{},n.growing.join(", "))))}function De(t){return t.slice(0,-1).filter(n=>n.nbytes>0).sort((n,r)=>r.nbytes-n.nbytes)[0]??t[t.length-1]}function qe(t,e,n){let r=()=>{n.expansion.device=t.device,n.render()};return f({class:"am-gauge","data-key":`gauge ${t.device}`,"aria-pressed":String(e),onclick:r},`${t.label} `,i("strong",{"data-live":t.device},t.size),i("span",{class:"am-muted"}," in use"))}function Ge({limit:t,limit_size:e},n){if(!t)return null;let r=t<=n;return i("div",{class:"am-limit","data-key":"limit"},i("div",{class:r?"am-near":"",style:`height: ${r?y(n-t,n):"auto"}`},`limit ${e}${r?"":" \u2191"}`))}function Fe({cell:t,nbytes:e,size:n,uses:r},{device:s,label:a},o,l,m,d){let u=r[s],c=(g,h,b)=>i("span",{class:`am-${g}`,style:`height: ${y(h,b)}`}),p=`Cell ${t}: ${a} ${u?.text??"not measured"}; arrays ${n}`;return f({class:"am-column","data-key":`cell ${t}`,"data-cell":String(t),tabindex:"-1",title:p,"aria-label":p,onclick:()=>d.reveal(t)},i("span",{class:"am-use"},u?[c("peak",u.peak,o),c("after",u.after,o)]:c("unmeasured",1,1)),i("span",{class:"am-strip"},e===null?c("unmeasured",1,1):c("arrays",e,l)),i("span",{class:"am-number"},m&&String(t)))}function We({points:t},e,n,r){let s=t.map((o,l)=>`${y(l,t.length-1)} ${y(e-o,e)}`),a=r<120?`${Math.floor(r)} s`:`${Math.floor(r/60)} min`;return i("div",{class:"am-running","data-key":"running"},i("span",{class:"am-use"},i("span",{class:"am-curve",style:`clip-path: polygon(0 100%, ${s.join()}, 100% 100%)`})),i("span",{class:"am-strip"}),i("span",{class:"am-number"},n===null?a:`cell ${n}, ${a}`))}function F(t,e){return i("span",{},i("span",{class:`am-swatch am-${t}`}),e)}var Ie=/^(.*?:) (%(?:live_arrays|config|pip|load_ext) .*)$/s;function W(t,{host:e}){let n=e?.insert;return i("div",{class:"am-code"},i("pre",{},t),i("span",{class:"am-buttons"},v(!0,{class:"am-small",onclick:Ke},"Copy"),n&&v(!0,{class:"am-small",title:"Add it as a new cell, without running it",onclick:()=>n(t)},"Insert")))}function E(t,e){let[,n,r]=Ie.exec(t)??[];return r?[n,W(r,e)]:[t]}function Ke({target:t}){let e=t.closest(".am-code")?.querySelector("pre");e&&(getSelection()?.selectAllChildren(e),document.execCommand("copy"))}function me(){return{holders:[],libraries:[],devices:[],minSize:0,search:"",sort:"holds",top:0,open:[],details:[],pages:[]}}var Qe=2e3,I=class{constructor(e){this.mode="part";this.listPage=0;this.parts=new Map;this.why=new Set;this.isExplained=e<=Qe}close({key:e,path:n}){for(let r of this.parts.has(e)?this.why:[])r!==n&&r.startsWith(n)&&this.why.delete(r);return this.parts.delete(e)}choose(e){this.mode=e,this.parts.clear(),this.why.clear()}},K=class{constructor(e){this.roots=new Map;this.pages=new Map;this.closedGroups=new Set;this.groupsInFull=new Set;this.device=null;this.narrowing={...me(),...e}}narrow(e){this.narrowing={...this.narrowing,...e},this.pages.clear()}query(){let e=[...this.roots];return{...this.narrowing,pages:[...this.pages],open:e.flatMap(([n,r])=>r.mode==="list"?[[n,r.listPage]]:[]),details:e.map(([n,{mode:r,parts:s,why:a,isExplained:o}])=>({root:n,by:r==="list"?null:r,parts:[...s],why:o?[...a,n]:[...a]}))}}};function L(t,e){return!t.delete(e)&&t.add(e).has(e)}var Q=class{constructor(e,n){this.session=e;this.render=n;this.question=null}ask(e){this.session.dispatch({kind:"message",message:null}),this.send({root:e,plan:null,wasConfirmed:!1})}forget(){this.question=null}cancel(){if(this.question&&pe(this.question)){let{root:e}=this.question;this.question=null,this.render(e===null?"free":`free ${e}`)}}confirmation(e){if(this.question?.root!==e)return null;let{plan:n,wasConfirmed:r}=this.question,s=()=>{this.send({root:e,plan:null,wasConfirmed:!0},n)};return i("div",{class:"am-confirm","data-key":"question",role:"alertdialog","aria-label":"What goes"},n?Ue(n,r):i("div",{},"Waiting for the kernel\u2026"),i("div",{class:"am-buttons","data-key":"buttons"},n&&f({class:"am-primary","data-key":"confirm",onclick:s},"Confirm"),pe(this.question)&&f({"data-key":"cancel",onclick:()=>this.cancel()},"Cancel")))}async send(e,n){this.question=e,this.render();let s={targets:e.root===null?[]:[e.root],confirmed:n?.dropped,offer:n?.offer};try{let a=await this.session.channel.request("free",s);a.done?this.finish(e,{kind:"result",text:a.result}):a.givesBack?this.question===e&&(e.plan=a,this.render("confirm")):(this.finish(e,{kind:"result",text:"There is nothing to free any more."}),this.session.refresh())}catch(a){a instanceof T||(this.finish(e,{kind:"refusal",text:a.message}),this.session.refresh())}}finish(e,n){this.question=this.question===e?null:this.question,this.session.dispatch({kind:"message",message:n}),this.render("message")}};function pe({plan:t,wasConfirmed:e}){return t!==null||!e}function Ue(t,e){let n=t.droppedText?["This drops ",i("code",{},t.droppedText)," and gives back "]:["This collects the garbage and gives back "];return[e&&i("div",{},i("strong",{},"What would go has changed since you were asked.")),i("div",{},n,i("strong",{},t.size),". Your variables stay."),...t.notes.map(r=>i("div",{},r))]}function ue(t,e,n){let{state:r,freeing:s}=n,{status:a,page:o,message:l}=r,m=a.kind==="live",d={class:"am-primary","data-key":"free",onclick:()=>s.ask(null)};return[i("div",{class:"am-spread","data-key":"title"},i("strong",{class:"am-title",title:t},t),i("span",{class:"am-state",title:o?`As of ${B(o.moment)}`:void 0},a.kind),v(x(r),{class:"am-small",title:"Refresh","aria-label":"Refresh",onclick:e},"\u21BB")),i("div",{class:"am-spread am-headline","data-key":"headline"},o&&v(z(r)&&o.releasable!==null,d,m&&o.releasable?`Free ${o.releasable}`:"Free"),i("div",{},E(se(r),n))),i("div",{class:l?`am-${l.kind}`:"","data-key":"message",role:"status",tabindex:"-1"},l&&E(l.text,n)),s.confirmation(null)]}var ge={ArrowUp:-1,ArrowDown:1},X={ArrowLeft:"false",ArrowRight:"true"};function he(t,e){let n=r=>{let{target:s,key:a}=r;!(s instanceof HTMLElement)||!t.contains(s)||r.ctrlKey||r.metaKey||r.altKey||r.shiftKey&&a==="Enter"||(r.stopPropagation(),a==="Escape"?e():r.repeat&&a==="Enter"?r.preventDefault():s.classList.contains("am-disclosure")&&(a in ge||a in X)&&(r.preventDefault(),Ve(t,s,a)))};return window.addEventListener("keydown",n,!0),()=>window.removeEventListener("keydown",n,!0)}function Ve(t,e,n){let r=[...t.querySelectorAll(".am-disclosure")];r[r.indexOf(e)+(ge[n]??0)]?.focus(),n in X&&e.getAttribute("aria-expanded")!==X[n]&&e.click()}function H(t,e,n){let[,r]=e?.reasons.find(([a])=>a===t)??[],s=typeof r=="object"?Ye(r,n):r&&[E(r,n)];return i("div",{class:"am-reason","data-key":`reason ${t}`},s?s.map(a=>i("div",{},a)):k(n))}function Ye(t,e){let n=(s,a)=>[i("span",{class:"am-muted"},`${s} `),i("code",{},a)],r=[...t.paths.map(s=>n("Held by",s)),...t.made?[n("Made in",t.made)]:[],...t.remedies.map(({leadIn:s,code:a})=>[`${s}:`,W(a,e)]),...t.notes.map(s=>E(s,e)),...t.command?[[`${t.leadIn}:`,W(t.command,e)]]:[]];return r.length?r:[["There is no remedy for this alone."]]}var Xe=5,Je=.02,J=[211,168,36,275,345,100];function fe(t,e){let n=[...be(O(t),Je*t.nbytes,0,0)],r=Math.max(0,...n.map(({level:o})=>o+1)),s=({way:o,label:l,title:m,size:d,left:u,nbytes:c,level:p,hue:g})=>{let b=`${`left: ${y(u,t.nbytes)}; width: ${y(c,t.nbytes)}`}; --level: ${p}; --hue: ${g??J[0]}`,S=i("span",{},l,i("span",{},` ${d}`));return i("span",{class:d?"":"am-rest",style:b,title:m,onclick:()=>e(o)},S)},a={class:"am-icicle","data-key":"icicle",style:`--levels: ${r}`};return r?i("div",{...a,"aria-hidden":"true"},n.map(s)):null}function*be(t,e,n,r,s){let a=t[t.length-1];if(!a?.count||r===Xe)return;let o=(a.children??[]).filter(u=>u.nbytes>=e),l=n;for(let[u,c]of o.entries()){let{name:p,size:g,nbytes:h}=c,b={way:[...t,...O(c)],hue:s??J[u%J.length]};yield{...b,label:Ze(p),title:`${c.path||p}: ${g}`,size:g,left:l,nbytes:h,level:r},yield*be(b.way,e,l,r+1,b.hue),l+=h}let[m,d]=[a.count-o.length,n+a.nbytes-l];if(d>=e){let u=`${m.toLocaleString("en")} ${o.length?"more":"parts"}`;yield{way:t,label:u,title:`${a.path||a.name}: ${u}`,size:"",left:l,nbytes:d,level:r,hue:s}}}function O(t){let e=t.count===1&&t.children?.[0];return[t,...e?O(e):[]]}function Ze(t){return t.replace(/^\['(.*)'\]$|^\./,"$1")}function xe({top:t,notes:e},n,r,s){let a=c=>{let p=c.filter(g=>g.count>0);p.forEach(({key:g})=>r.parts.set(g,r.parts.get(g)??0)),p.some(g=>!g.children)&&s.ask()},o=c=>`part ${n.root} ${c.key}`,l=c=>L(r.why,c)?s.ask():s.render(),m=c=>{let p=h=>{r.parts.set(c.key,h),s.ask()},g=`parts of ${c.path||c.name}`;return i("div",{class:"am-below","data-key":"below"},c.children?i("ul",{},c.children.map(d)):k(s),c.paging&&R(c.paging,g,p,`; ${c.rest} more`))},d=c=>{let{key:p,path:g,name:h,size:b,about:S,count:M,nbytes:w}=c,ee=M>0&&r.parts.has(p),Y=r.why.has(g),Te=()=>{if(M===0&&g)return l(g);r.close(c)||a(O(c)),s.render()},Re={class:"am-why",title:"Remedies","aria-label":`Remedies for ${g}`,"aria-expanded":String(Y)};return i("li",{"data-key":p},i("div",{class:`am-part ${M?"":"am-leaf"}`,"data-part":g||h,title:g,onclick:Te},M>0?C(ee,`Parts of ${g||h}`,o(c)):C(Y,`Why ${g||h} is alive`,o(c)),i("span",{class:"am-label"},i("code",{},h),S&&i("span",{class:"am-muted"},` ${S}`)),M>0&&g&&v(!0,{...Re,onclick:()=>l(g)},"\u22EE"),i("span",{class:"am-share"},i("span",{style:`width: ${y(w,t.nbytes)}`})),i("span",{class:"am-holds"},b)),Y&&H(g,n,s),ee&&m(c))};return r.parts.has(t.key)||O(t).forEach(({key:c,children:p})=>p&&r.parts.set(c,0)),i("div",{class:"am-tree","data-key":"tree"},fe(t,c=>{a(c),s.render(o(c[c.length-1]??t))}),e.map(c=>i("div",{class:"am-muted am-note"},c)),t.count>0&&m(t))}var et=[["part","Parts"],["role","Roles"],["dtype","Dtypes"],["device","Devices"],["list","List"]];function ve(t,e,n){let r=n.state.page?.details.find(({root:a})=>a===t.name),s=e.mode==="list"?at:rt;return i("div",{class:"am-inside","data-key":"inside"},(t.count>1||e.mode!=="part")&&nt(e,n),r?[s(t,r,e,n),tt(t,r,e,n)]:k(n))}function tt(t,e,n,r){let s=()=>{n.isExplained=!0,r.ask()};return n.isExplained?H(t.name,e,r):i("div",{class:"am-note"},f({class:"am-small",onclick:s},"Find remedies"))}function nt(t,e){let n=(e.state.page?.devices.length??0)>1;return i("div",{class:"am-modes","data-key":"modes",role:"group","aria-label":"Show by"},et.filter(([r])=>r!=="device"||n||t.mode===r).map(([r,s])=>{let a=()=>{t.choose(r),e.ask()};return f({"data-key":r,"aria-pressed":String(t.mode===r),onclick:a},s)}))}function rt(t,e,n,r){return typeof e.tree=="string"?i("div",{class:"am-note"},E(e.tree,r)):e.tree?.by===n.mode?xe(e.tree,e,n,r):k(r)}function at(t,e,n,r){let s=a=>{n.listPage=a,r.ask()};return t.paging?i("div",{"data-key":"list"},i("ul",{},t.buffers?.map(a=>it(a,e,n,r))),R(t.paging,`buffers of ${t.label}`,s)):k(r)}function it(t,e,n,r){let{id:s,path:a,size:o,library:l,type:m,devices:d,cell:u}=t,c=()=>L(n.why,s)?r.ask():r.render();return i("li",{"data-key":`buffer ${s}`,"data-buffer":s},i("div",{class:"am-buffer",onclick:c},C(n.why.has(s),`Why ${a} is alive`),i("code",{},a),i("span",{class:"am-holds"},o),i("span",{class:"am-about am-muted"},`${l} ${m} \xB7 ${d}`,u!==null&&[" \xB7 ",q(`cell ${u}`,u,r)])),n.why.has(s)&&H(s,e,r))}var ye=["traceback","output","garbage"],Z=8;function we(t,e){let n=({holder:r})=>ye.includes(r)?0:1;return[...t].sort((r,s)=>n(r)-n(s)).map(r=>st(r,e))}function st({holder:t,title:e,size:n,rows:r,paging:s},a){let{closedGroups:o,groupsInFull:l,pages:m}=a.expansion,d=h=>()=>{L(h,t),a.render()},u=h=>{m.set(t,h),a.ask()},c=!o.has(t),p=ye.includes(t)&&!l.has(t)&&r.length>Z,g=`Show ${(s.total-Z).toLocaleString("en")} more`;return i("section",{class:"am-group","data-key":`group ${t}`,"aria-label":e},i("div",{class:"am-group-title",onclick:d(o)},C(c,e),i("strong",{},j(t),e),i("strong",{class:"am-holds"},n)),c&&[i("ul",{},(p?r.slice(0,Z):r).map(h=>ot(h,a))),p?i("div",{class:"am-pager"},f({class:"am-link",onclick:d(l)},g)):R(s,`roots of ${e}`,u)])}function ot(t,e){let{expansion:n,freeing:r,state:s}=e,a=n.roots.get(t.name),o=()=>{n.roots.delete(t.name)?e.render():(n.roots.set(t.name,new I(t.count)),e.ask())},l=t.parts||`${t.count.toLocaleString("en")} buffers, largest ${t.largest}`,m=[t.takes,t.python,t.count>1?l:t.largest].filter(Boolean).join("; ");return i("li",{"data-key":`root ${t.name}`,"data-root":t.name,"data-holder":t.holder},i("div",{class:"am-root",onclick:o},C(a!==void 0,`Buffers of ${t.label}`),i("span",{class:"am-name",title:t.label},i("code",{},q(t.label,t.cell,e)),t.growing&&D()),i("span",{class:"am-about am-muted",title:m},m),i("span",{class:"am-holds",title:"The bytes of its buffers"},t.holds),i("span",{class:"am-frees am-muted",title:"How much of that freeing it gives back"},t.frees&&`frees ${t.frees}`),t.freeable&&v(z(s),{class:"am-small am-row-action","data-key":`free ${t.name}`,"aria-label":`${t.label}: Free`,onclick:()=>r.ask(t.name)},"Free")),r.confirmation(t.name),a&&ve(t,a,e))}var ke=`.arraymem-view {
  --am-text: var(--jp-ui-font-color1, currentColor);
  --am-muted: var(--jp-ui-font-color2, #767676);
  --am-surface: var(--jp-layout-color1, transparent);
  --am-line: rgb(128 128 128 / 25%);
  --am-tint: rgb(128 128 128 / 10%);
  --am-accent: var(--jp-brand-color1, #1976d2);
  --am-warn: #e39b2d;
  --am-bad: #d6584f;
  --am-ink: rgb(255 255 255 / 55%);

  container-type: inline-size;
  color: var(--am-text);
  font: var(--jp-ui-font-size1, 13px) / 1.4 var(--jp-ui-font-family, system-ui, sans-serif);
  font-variant-numeric: tabular-nums;
}

.arraymem-live .arraymem-view {
  max-width: 860px;
  margin: 4px 0;
  border: 1px solid var(--am-line);
  border-radius: 6px;
}

.arraymem-live .am-body {
  max-height: 560px;
  overflow-y: auto;
}

.arraymem-view * {
  box-sizing: border-box;
}
.arraymem-view ul {
  margin: 0;
  padding: 0;
  list-style: none;
}
.arraymem-view strong {
  font-weight: 600;
}
.arraymem-view .am-muted {
  color: var(--am-muted);
}
.arraymem-view :focus-visible {
  outline: 2px solid var(--am-accent);
  outline-offset: 1px;
}

.arraymem-view :is(code, pre) {
  margin: 0;
  padding: 0;
  border: 0;
  background: none;
  color: inherit;
  font: 12px / 1.5 var(--jp-code-font-family, monospace);
  overflow-wrap: anywhere;
}

.arraymem-view [hidden] {
  display: none;
}

.am-spread {
  display: flex;
  justify-content: space-between;
  align-items: center;
  gap: 8px;
}

/* A short cell passes without a flicker. */
.arraymem-view:not([data-state='live']) .am-dated {
  opacity: 0.7;
  transition: opacity 0.2s 0.4s;
}

/* Controls */

.arraymem-view :is(button, select, input) {
  min-width: 0;
  height: 26px;
  border: 1px solid var(--jp-border-color1, var(--am-line));
  border-radius: 4px;
  background: var(--am-surface);
  color: inherit;
  font: inherit;
}

.arraymem-view button {
  flex: none;
  padding: 0 10px;
  cursor: pointer;
  white-space: nowrap;
}
.arraymem-view button:hover {
  border-color: var(--am-accent);
}
.arraymem-view .am-small {
  height: 22px;
  padding: 0 7px;
  font-size: 12px;
}
.arraymem-view button[aria-disabled='true'] {
  opacity: 0.45;
  cursor: default;
}

.arraymem-view .am-primary:not([aria-disabled='true']) {
  border-color: transparent;
  background: #1f6fbe;
  color: #fff;
  font-weight: 600;
}

.arraymem-view :is(.am-link, .am-disclosure) {
  height: auto;
  padding: 0;
  border: 0;
  background: none;
}
.arraymem-view .am-link {
  color: var(--jp-content-link-color, var(--am-accent));
}
.arraymem-view .am-link:hover {
  text-decoration: underline;
}
.arraymem-view .am-disclosure {
  width: 16px;
  height: 20px;
  color: var(--am-muted);
}

.am-disclosure::before {
  content: '';
  display: block;
  width: 5px;
  height: 5px;
  margin-left: 3px;
  border: solid currentColor;
  border-width: 0 1.5px 1.5px 0;
  transform: rotate(-45deg);
}

.am-disclosure[aria-expanded='true']::before {
  transform: rotate(45deg);
}

.am-badge {
  padding: 0 6px;
  border-radius: 8px;
  background: rgb(214 88 79 / 22%);
  font-size: 11px;
  white-space: nowrap;
}

.am-buttons {
  display: flex;
  gap: 5px;
}

.arraymem-view .am-note {
  margin: 0;
  padding: 4px 12px;
  font-size: 12px;
  overflow-wrap: anywhere;
}

.am-code {
  display: flex;
  flex-wrap: wrap;
  justify-content: end;
  align-items: start;
  gap: 3px 8px;
  margin-top: 3px;
  padding: 3px 3px 3px 7px;
  border: 1px solid var(--am-line);
  border-radius: 4px;
  background: var(--am-surface);
  color: var(--am-text);
}
.arraymem-view .am-code pre {
  flex: 1 1 auto;
  padding-top: 2px;
  white-space: pre-wrap;
}

/* Head */

.am-head {
  position: relative;
  padding: 8px 12px;
  border-bottom: 1px solid var(--am-line);
}
#arraymem-sidebar .am-head {
  position: sticky;
  top: 0;
  z-index: 2;
  max-height: 70vh;
  overflow-y: auto;
  background: var(--am-surface);
}
#arraymem-sidebar {
  scroll-padding-top: 90px;
}

.arraymem-view[aria-busy='true'] .am-head::after {
  content: '';
  position: absolute;
  inset: auto 0 0;
  height: 2px;
  background: linear-gradient(90deg, transparent, var(--am-accent), transparent) 0 / 40% no-repeat;
  opacity: 0;
  animation: am-wait 1.2s 0.25s linear infinite;
}
@keyframes am-wait {
  from {
    opacity: 1;
    background-position: -70%;
  }
  to {
    opacity: 1;
    background-position: 170%;
  }
}

.am-title {
  flex: 1;
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}

.am-state {
  --am-dot: var(--am-bad);
  color: var(--am-muted);
  font-size: 12px;
  white-space: nowrap;
}
.am-state::before {
  content: '';
  display: inline-block;
  width: 8px;
  height: 8px;
  margin-right: 5px;
  border-radius: 50%;
  background: var(--am-dot);
}
[data-state='live'] .am-state {
  --am-dot: #3fa45b;
}
[data-state='busy'] .am-state {
  --am-dot: var(--am-accent);
}
[data-state='old'] .am-state {
  --am-dot: var(--am-warn);
}

.am-headline {
  flex-direction: row-reverse;
  min-height: 37px;
  margin-top: 3px;
  overflow-wrap: anywhere;
}
.am-headline > div {
  flex: 1;
}
@container (max-width: 420px) {
  .am-headline {
    display: flow-root;
    min-height: 51px;
    margin-top: 6px;
    font-size: 12px;
  }
  .am-headline > button {
    float: right;
    margin-left: 8px;
  }
}

.am-confirm,
.am-result,
.am-refusal,
.am-failure {
  --am-edge: var(--am-bad);
  display: grid;
  gap: 6px;
  margin-top: 6px;
  padding: 6px 10px;
  border-left: 3px solid var(--am-edge);
  border-radius: 4px;
  background: color-mix(in srgb, var(--am-edge) 14%, transparent);
  overflow-wrap: anywhere;
}
.am-confirm {
  --am-edge: var(--am-warn);
}
.am-result {
  --am-edge: #3fa45b;
}
.arraymem-view [role='status'] {
  outline: none;
}
li > .am-confirm {
  margin: 2px 12px 8px;
}

.am-toolbar {
  display: flex;
  flex-wrap: wrap;
  gap: 5px;
  padding: 0 12px 10px;
  font-size: 12px;
}
.am-toolbar input {
  flex: 6 1 280px;
  padding: 0 7px;
}
.am-toolbar select {
  flex: 1 1 100px;
}
.am-limits {
  display: flex;
  flex: 1 0 100%;
  flex-wrap: wrap;
  gap: 5px;
}
.am-limits:empty {
  display: none;
}
.arraymem-view .am-chip {
  border-color: var(--am-warn);
  border-radius: 11px;
  background: color-mix(in srgb, var(--am-warn) 14%, transparent);
}
`;var Ee=`/* Holders */

.am-fill-user {
  background: #3b82c4;
}
.am-fill-library {
  background:
    radial-gradient(var(--am-ink) 1px, transparent 1.5px) 0 0 / 4px 4px,
    #8b6fc0;
}
.am-fill-native {
  background: repeating-linear-gradient(90deg, var(--am-ink) 0 1px, transparent 1px 4px), #6b7f8c;
}
.am-fill-traceback {
  background:
    repeating-linear-gradient(45deg, var(--am-ink) 0 1px, transparent 1px 5px),
    repeating-linear-gradient(-45deg, var(--am-ink) 0 1px, transparent 1px 5px), #d6584f;
}
.am-fill-output {
  background: repeating-linear-gradient(-45deg, var(--am-ink) 0 2px, transparent 2px 6px), #e39b2d;
}
.am-fill-garbage {
  background: repeating-linear-gradient(0deg, var(--am-ink) 0 1px, transparent 1px 4px), #5aa469;
}
.am-fill-part-buffers {
  background: #1f8a8a;
}
.am-fill-part-python {
  background: repeating-linear-gradient(45deg, var(--am-ink) 0 1px, transparent 1px 4px), #c0609b;
}
.am-fill-part-code {
  background: repeating-linear-gradient(90deg, var(--am-ink) 0 1px, transparent 1px 7px), #7d7466;
}
.am-fill-part-spare {
  background: repeating-linear-gradient(0deg, var(--am-ink) 0 2px, transparent 2px 5px), #8fae3c;
}
.am-fill-part-other,
.am-fill-unknown {
  background: rgb(128 128 128 / 35%);
  box-shadow: inset 0 0 0 1px #888;
}

.am-swatch {
  display: inline-block;
  width: 11px;
  height: 11px;
  margin-right: 6px;
  border-radius: 2px;
  vertical-align: -1px;
}

/* Bars */

.am-figures {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  padding-bottom: 10px;
}
.am-device,
.am-chart {
  padding: 8px 12px 0;
}

.am-bar {
  display: flex;
  gap: 1px;
  height: 14px;
  margin: 3px 0 4px;
  overflow: hidden;
  border-radius: 4px;
  background: var(--am-tint);
}
.am-bar > span {
  min-width: 3px;
}

.am-legend {
  display: flex;
  flex-wrap: wrap;
  gap: 0 10px;
}
.am-legend,
.am-remark {
  font-size: 11px;
}
.am-legend .am-swatch {
  width: 9px;
  height: 9px;
  margin-right: 4px;
  vertical-align: 0;
}
.am-legend .am-muted {
  margin-right: 4px;
}

.am-warnings {
  grid-column: 1 / -1;
  background: color-mix(in srgb, var(--am-warn) 14%, transparent);
}
.am-tips {
  border-top: 1px solid var(--am-line);
}
:is(.am-warnings, .am-tips) > div {
  margin: 8px 12px;
  font-size: 12px;
  overflow-wrap: anywhere;
}

/* Chart */

.am-chart {
  --am-use: 58px;
}
.am-gauges {
  display: flex;
  flex-wrap: wrap;
  gap: 0 12px;
}
.arraymem-view .am-gauge {
  height: 20px;
  padding: 0;
  border-width: 0 0 2px;
  border-color: transparent;
  border-radius: 0;
  background: none;
}
.arraymem-view .am-gauge[aria-pressed='true']:not(:only-child) {
  border-color: var(--am-accent);
}

.am-plot {
  position: relative;
  display: flex;
  gap: 1px;
  margin-top: 2px;
}
.arraymem-view .am-column,
.am-running {
  display: grid;
  flex: 1 1 0;
  grid-template: var(--am-use) 18px 15px / minmax(0, 1fr);
  height: auto;
  padding: 0;
  border: 0;
  border-radius: 0;
  background: none;
}
.arraymem-view .am-column {
  max-width: 44px;
}
.am-running {
  flex: 1 0 40%;
}
.arraymem-view .am-column:hover {
  background: var(--am-tint);
}

.am-use,
.am-strip {
  position: relative;
  border-bottom: 1px solid var(--am-line);
}
.am-strip {
  margin-top: 3px;
}
:is(.am-use, .am-strip) > span {
  position: absolute;
  inset: auto 0 0;
}
.am-after {
  background: #7d93a8;
}
.am-peak {
  background: color-mix(in srgb, var(--am-warn) 55%, transparent);
}
.am-arrays {
  background: #1f8a8a;
}
.am-unmeasured {
  background: repeating-linear-gradient(135deg, #8888 0 1px, transparent 1px 4px);
}
.am-curve {
  height: 100%;
  background: var(--am-accent);
}
.am-number {
  justify-self: center;
  color: var(--am-muted);
  font-size: 10px;
  line-height: 15px;
  white-space: nowrap;
}

.am-limit {
  position: absolute;
  inset: 0 0 auto;
  height: var(--am-use);
  color: var(--am-muted);
  font-size: 10px;
  line-height: 11px;
  pointer-events: none;
}
.am-limit .am-near {
  border-bottom: 1px dashed var(--am-bad);
}
.am-course {
  flex-basis: 100%;
  color: var(--am-text);
}
.am-growing {
  margin-top: 4px;
}
.am-growing code {
  margin-left: 6px;
}

@container (min-width: 640px) {
  .am-figures:has(.am-bars + .am-chart) {
    grid-template-columns: minmax(0, 3fr) minmax(0, 2fr);
  }
}

@media (forced-colors: active) {
  .am-figures span,
  .am-icicle span,
  .am-swatch {
    forced-color-adjust: none;
  }
}
`;var $e=`/* Rows: two lines when narrow, one when wide */

.am-group-title,
.am-root,
.am-buffer {
  display: grid;
  align-items: baseline;
  column-gap: 6px;
  padding: 3px 12px 3px 8px;
  cursor: pointer;
}
.am-group-title {
  grid-template: 'open name holds' / 12px minmax(0, 1fr) auto;
  border-top: 1px solid var(--am-line);
  background: var(--am-tint);
}
.am-root {
  grid-template: 'open name action holds' 'open about frees frees' / 12px minmax(0, 1fr) auto auto;
}
.am-buffer {
  grid-template: 'open name holds' 'open about about' / 12px minmax(0, 1fr) auto;
}
:is(.am-root, .am-buffer, .am-part):hover {
  background: var(--am-tint);
}
.am-disclosure {
  grid-area: open;
  align-self: start;
}
.am-name {
  grid-area: name;
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 0 6px;
}
.am-about {
  grid-area: about;
  font-size: 11px;
}
.am-root .am-about {
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.am-holds {
  grid-area: holds;
  text-align: right;
  white-space: nowrap;
}
.am-frees {
  grid-area: frees;
  font-size: 11px;
  text-align: right;
  white-space: nowrap;
}
.arraymem-view .am-row-action {
  grid-area: action;
  justify-self: end;
  height: 20px;
  font-size: 11px;
}
.am-pager {
  display: flex;
  justify-content: center;
  align-items: center;
  gap: 8px;
  padding: 4px;
  font-size: 12px;
}

.am-reason {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  gap: 5px;
  overflow-wrap: anywhere;
  margin: 4px 12px 6px 8px;
  padding: 6px 8px;
  border-radius: 4px;
  background: var(--am-tint);
  font-size: 12px;
}

/* Inside a root */

.am-inside {
  margin: 0 0 6px 14px;
  border-left: 1px solid var(--am-line);
}
.arraymem-view .am-inside .am-note {
  padding-left: 8px;
  font-size: 11px;
}

.am-modes {
  display: flex;
  flex-wrap: wrap;
  gap: 2px;
  padding: 2px 12px 4px 8px;
}
.arraymem-view .am-modes button {
  height: 20px;
  padding: 0 7px;
  border-color: transparent;
  border-radius: 10px;
  background: none;
  color: var(--am-muted);
  font-size: 11px;
}
.arraymem-view .am-modes [aria-pressed='true'] {
  background: color-mix(in srgb, var(--am-accent) 20%, transparent);
  color: inherit;
}

.am-icicle {
  position: relative;
  height: calc(var(--levels) * 18px);
  margin: 0 12px 2px 8px;
}
.am-icicle > span {
  container-type: inline-size;
  position: absolute;
  top: calc(var(--level) * 18px);
  height: 17px;
  border-right: 1px solid transparent;
  border-radius: 2px;
  background: hsl(var(--hue) 62% 52% / calc(56% - var(--level) * 7%)) padding-box;
  font-size: 11px;
  line-height: 17px;
  cursor: pointer;
}
.am-icicle > .am-rest {
  background-image: repeating-linear-gradient(90deg, transparent 0 4px, #8882 4px 5px);
}
.am-icicle > span:hover {
  background-color: hsl(var(--hue) 62% 52% / 80%);
}
.am-icicle > span > span {
  display: block;
  padding: 0 3px;
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}
@container (max-width: 112px) {
  .am-icicle > span > span > span {
    display: none;
  }
}
@container (max-width: 34px) {
  .am-icicle > span > span {
    display: none;
  }
}

.am-part {
  position: relative;
  display: flex;
  align-items: center;
  gap: 2px;
  padding: 0 12px 0 4px;
  font-size: 12px;
  cursor: pointer;
}
.am-below .am-below {
  margin-left: 9px;
}
.am-label {
  flex: 1;
  min-width: 0;
  overflow: hidden;
  font-size: 11px;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.am-leaf .am-disclosure::before {
  width: 4px;
  height: 4px;
  margin-left: 4px;
  border-width: 2px;
  border-radius: 50%;
  opacity: 0.5;
}
.am-part .am-holds {
  min-width: 58px;
}
.am-share {
  flex: none;
  width: 10cqw;
  height: 6px;
  margin: 0 4px;
  border-radius: 3px;
  background: var(--am-tint);
}
.am-share > span {
  display: block;
  height: 100%;
  border-radius: 3px;
  background: #3b82c4;
}
.arraymem-view .am-why {
  position: absolute;
  right: 0;
  width: 12px;
  height: 18px;
  padding: 0;
  border: 0;
  background: none;
  color: var(--am-muted);
}
.arraymem-view .am-why:is(:hover, [aria-expanded='true']) {
  background: var(--am-line);
  color: inherit;
}

@container (min-width: 560px) {
  .am-root {
    grid-template:
      'open name about action frees holds' / 12px minmax(0, 2fr) minmax(0, 3fr)
      44px 96px minmax(68px, auto);
  }
  .am-buffer {
    grid-template: 'open name about holds' / 12px minmax(0, 1fr) minmax(0, 1fr) 68px;
  }
  .am-about,
  .am-frees {
    font-size: 12px;
  }
}
`;var mt=200,pt=[["holds","Largest first"],["frees","Most freed first"],["newest","Newest first"],["name","By name"]],U=class{constructor(e){this.change=e;this.search=i("input",{type:"search",placeholder:"Search names, paths, dtypes, devices","aria-label":"Search"});this.sort=i("select",{"aria-label":"Sort"});this.filters={holders:i("select",{"aria-label":"Holder"}),devices:i("select",{"aria-label":"Device"}),libraries:i("select",{"aria-label":"Library"})};this.remarks=i("div",{class:"am-limits"});let n=0;this.search.oninput=()=>{window.clearTimeout(n),n=window.setTimeout(()=>e({search:this.search.value}),mt)},this.sort.onchange=()=>e({sort:this.sort.value});for(let[s,a]of Object.entries(this.filters))a.onchange=()=>e({[s]:a.value?a.value.split(","):[]});let r=[...Object.values(this.filters),this.sort];this.node=i("div",{class:"am-toolbar"},this.search,r,this.remarks)}show(e,n,r){let s=o=>o.map(l=>[l,l]),a=(o,l,m)=>{Ce(this.filters[o],[["",l],...m],n[o].join(","));let d=m.length<2&&n[o].length===0;this.filters[o].hidden=d&&document.activeElement!==this.filters[o]};a("holders","All holders",e.holders),a("devices","All devices",s(e.deviceNames)),a("libraries","All libraries",s(e.libraries)),Ce(this.sort,pt,n.sort),$(this.remarks,e.limits.map(({field:o,label:l})=>f({...{class:"am-small am-chip","data-key":o,onclick:()=>this.change({[o]:0})},"aria-label":`${l}: clear`},`${l} \xD7`)),r)}};function Ce(t,e,n){let s=e.some(([a])=>a===n)?e:[...e,[n,n]];$(t,s.map(([a,o])=>i("option",{value:a,"data-key":a},o))),t.value!==n&&(t.value=n)}var V=class{constructor(e,n,r){this.session=e;this.host=n;this.head=i("div",{class:"am-head"});this.figures=i("div",{class:"am-figures"});this.body=i("div",{class:"am-body am-dated"});this.title="Live arrays";this.isNarrowing=!1;this.expansion=new K(r),this.freeing=new Q(e,s=>this.render(s)),this.toolbar=new U(s=>{this.expansion.narrow(s),this.isNarrowing=!0,e.want()}),this.node=i("div",{class:"arraymem-view tex2jax_ignore mathjax_ignore"},i("style",{},ke+Ee+$e),this.head,this.figures,this.toolbar.node,this.body),this.dispose=he(this.node,()=>this.freeing.cancel()),e.query=()=>this.expansion.query(),e.onChange=()=>this.render(),this.render()}setTitle(e){this.title=e||"Live arrays",this.render()}render(e){let n=document.activeElement,r=this.node.contains(n);this.draw();let a=(e?[...this.node.querySelectorAll("[data-key]")]:[]).find(o=>o.dataset.key===e);a&&(r||n?.contains(this.node))?a.focus():r&&n instanceof HTMLElement&&n!==document.activeElement&&n.focus({preventScroll:!0})}draw(){let{session:e,expansion:n}=this,{state:r,isWaiting:s}=e,{page:a}=r,o=this.context();x(r)||this.freeing.forget(),this.isNarrowing&&(this.isNarrowing=s||!x(r)),this.node.dataset.state=r.status.kind,this.node.setAttribute("aria-busy",String(s)),$(this.head,ue(this.title,()=>e.refresh(),o));let l=[r.status.kind==="old"&&e.pace.notice,...a?.warnings??[]];$(this.figures,Se("am-warnings",l,o),a&&i("div",{class:"am-bars am-dated","data-key":"bars"},ce(a)),de(o)),this.toolbar.node.hidden=!a||!(Me(a)||this.isNarrowed()),a&&this.toolbar.show(a,n.narrowing,this.isNarrowing?k(o):null),$(this.body,a&&this.lists(a,o))}lists(e,n){let r=e.groups.length===0&&Me(e),s=e.notes.filter(l=>!e.warnings.includes(l)),a=n.state.status.kind==="live",o=e.limits.length?" within the limit above":"";return[...we(e.groups,n),r&&i("p",{class:"am-muted am-note"},`No buffer matches${o}.`),Se("am-tips",[...e.tips,...s,a&&this.session.pace.notice],n)]}isNarrowed(){let{search:e,holders:n,devices:r,libraries:s}=this.expansion.narrowing;return[e,n,r,s].some(a=>a.length>0)}context(){let{session:e,expansion:n,freeing:r}=this,s=this.host();return{state:e.state,expansion:n,freeing:r,host:s,render:a=>this.render(a),ask:()=>e.want(),reveal:a=>{let o=e.state.page?.places[a];if(s&&o&&!s.reveal(a,o)){let l=`Cell ${a} is not in this document.`;e.dispatch({kind:"message",message:{kind:"refusal",text:l}})}}}}};function Se(t,e,n){let r=e.map(s=>s&&i("div",{},E(s,n)));return r.some(Boolean)&&i("div",{class:t,"data-key":t},r)}function Me(t){return t.groups.length>0||t.libraries.length>0}var ut=150;function gt({model:t,el:e}){let{token:n,query:r,page:s}=t.get("start"),a=!1,o=!1,l=w=>t.send(w),m=new _({send:l,follows:()=>a,settleMs:ut,page:s}),d=new V(m,()=>te(e),r),u=`.${CSS.escape(n)}`,c=`${u}, .jp-OutputArea-child:has(${u}) { display: none !important; }`,p=i("div",{class:"arraymem-live"},i("style",{},c),d.node),g=new IntersectionObserver(w=>{a=w[w.length-1]?.isIntersecting??!1});g.observe(p);let h=()=>{!p.parentNode&&x(m.state)&&(e.append(p),d.render())},b=()=>{o=!0,m.dispatch({kind:"absent",cause:"gone"})},S=t.widget_manager?.kernel,M=S?.connectionStatusChanged&&ne(S,w=>{o||w==="dead"||w==="restarted"?b():w==="lost"?m.dispatch({kind:"lost"}):(m.dispatch({kind:"connecting"}),m.greet().then(h))});return t.on("msg:custom",w=>{m.receive(w),h()}),t.on("comm_live_update",b),m.greet().then(h),()=>{b(),M?.(),g.disconnect(),d.dispose(),p.remove()}}var Vn={render:gt};export{Vn as default};
